/* Streams a continuation through the C API.
 * Usage: generate_in_c [MODEL [PROMPT]] */
#include <stdio.h>
#include <weft/c_api.h>

int main(int argc, char** argv) {
  const char* prompt = argc > 2 ? argv[2] : "Hello, my dog is cute";
  const weft_generate_options options = {.struct_size = sizeof options, .max_tokens = 40};
  weft_model* model = NULL;
  weft_job* job = NULL;

  weft_status status = weft_model_load(argc > 1 ? argv[1] : "openai-community/gpt2", NULL, &model);
  if (status == WEFT_OK) status = weft_generate(model, prompt, &options, &job);
  if (status == WEFT_OK) fputs(prompt, stdout);
  while (status == WEFT_OK) {
    const weft_update* update = NULL;
    status = weft_job_wait(job, &update); /* an app with frames calls weft_job_poll */
    fwrite(update->text, 1, update->text_length, stdout);
    fflush(stdout);
    if (update->done) break;
  }
  putchar('\n');
  if (status != WEFT_OK) fprintf(stderr, "%s\n", weft_last_error());

  weft_job_free(job);
  weft_model_free(model);
  return status == WEFT_OK ? 0 : 1;
}
