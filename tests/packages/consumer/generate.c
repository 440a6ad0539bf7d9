/* Usage: generate MODEL PROMPT DEVICE */
#include <stdio.h>
#include <weft/c_api.h>

int main(int argc, char** argv) {
  weft_device* device = NULL;
  weft_model* model = NULL;
  weft_job* job = NULL;
  const weft_update* update = NULL;
  weft_load_options load = {.struct_size = sizeof load};
  const weft_generate_options options = {.struct_size = sizeof options, .max_tokens = 16};
  if (argc != 4) return 2;

  weft_status status = weft_device_open(argv[3], &device);
  load.device = device;
  if (status == WEFT_OK) status = weft_model_load(argv[1], &load, &model);
  if (status == WEFT_OK) status = weft_generate(model, argv[2], &options, &job);
  if (status == WEFT_OK) fputs(argv[2], stdout);
  while (status == WEFT_OK && !(update && update->done)) {
    status = weft_job_wait(job, &update);
    if (status == WEFT_OK) fputs(update->text, stdout);
  }
  if (status != WEFT_OK) fprintf(stderr, "%s\n", weft_last_error());

  weft_job_free(job);
  weft_model_free(model);
  weft_device_free(device);
  weft_wait_for_cleanup();
  return status == WEFT_OK ? 0 : 1;
}
