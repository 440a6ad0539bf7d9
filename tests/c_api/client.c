/* A C99 user of the C API, which tests/python/test_c_api.py drives.
 *
 *   client generate|borrow DEVICE MODEL PROMPT COUNT   the prompt's ids and the new ones
 *   client chat DEVICE MODEL COUNT MESSAGE…            each reply, ended by a 0 byte
 *   client network DEVICE FILE SIZE…                   f32 from standard input to standard output
 *   client abandon DEVICE MODEL                        exits at once, with work under way
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/c_api.h>

static void check(weft_status status) {
  if (status == WEFT_OK) return;
  fprintf(stderr, "%d %s\n", (int)status, weft_last_error());
  exit(2);
}

static weft_file read_all(FILE* stream) {
  char* data = NULL;
  size_t size = 0;
  for (size_t capacity = 4096; stream != NULL; capacity *= 2) {
    char* larger = realloc(data, capacity);
    if (larger == NULL) break;
    data = larger;
    size += fread(data + size, 1, capacity - size, stream);
    if (size < capacity) return (weft_file){.data = data, .size = size};
  }
  exit(3);
}

static weft_model* load(const weft_device* device, const char* name, int borrow) {
  weft_load_options options = {.struct_size = sizeof options, .device = device};
  weft_model* model = NULL;
  if (borrow) {
    const weft_file file = read_all(fopen(name, "rb"));
    options.borrow = 1;
    options.release = free;
    options.user_data = (void*)file.data;
    check(weft_model_load_memory(&file, 1, &options, &model));
  } else {
    check(weft_model_load(name, &options, &model));
  }
  return model;
}

static void print_ids(const int32_t* ids, size_t count) {
  for (size_t i = 0; i < count; ++i) printf("%d ", (int)ids[i]);
}

static void follow(weft_job* job, int as_text) {
  const weft_update* update = NULL;
  do {
    check(weft_job_wait(job, &update));
    if (as_text) {
      fputs(update->text, stdout);
    } else {
      print_ids(update->tokens, update->token_count);
    }
  } while (!update->done);
  weft_job_free(job);
}

static void generate(weft_model* model, const char* prompt, const char* count) {
  const weft_generate_options options = {.struct_size = sizeof options, .max_tokens = atoi(count)};
  int32_t ids[256];
  size_t length = 0;
  check(weft_tokenize(model, prompt, strlen(prompt), WEFT_TOKENS_ADD_BOS, ids, 256, &length));
  print_ids(ids, length);
  weft_job* job = NULL;
  check(weft_generate(model, prompt, &options, &job));
  weft_model_free(model);
  follow(job, 0);
}

static void converse(weft_model* model, const char* count, char** messages) {
  const weft_generate_options options = {.struct_size = sizeof options, .max_tokens = atoi(count)};
  weft_chat* chat = NULL;
  check(weft_chat_create(model, NULL, &chat));
  weft_model_free(model);
  for (; *messages != NULL; ++messages) {
    weft_job* job = NULL;
    check(weft_chat_send(chat, *messages, &options, &job));
    follow(job, 1);
    putchar(0);
  }
  weft_chat_free(chat);
}

static void run_network(const weft_device* device, const char* path, char** sizes) {
  weft_network* network = NULL;
  check(weft_network_load(path, device, &network));
  int64_t shape[8];
  weft_array input = {.data = read_all(stdin).data, .shape = shape};
  for (; *sizes != NULL; ++sizes) shape[input.rank++] = atoi(*sizes);
  weft_array output;
  check(weft_network_run(network, &input, &output));
  size_t count = 1;
  for (int32_t axis = 0; axis < output.rank; ++axis) count *= (size_t)output.shape[axis];
  fwrite(output.data, sizeof(float), count, stdout);
  free((void*)input.data);
  weft_network_free(network);
}

static void abandon(weft_model* model) {
  weft_job* job = NULL;
  check(weft_generate(model, "Once upon a time", NULL, &job));
  const weft_update* update = NULL;
  check(weft_job_wait(job, &update));
  weft_model_free(model);
  weft_job_free(job);
}

int main(int argc, char** argv) {
  if (argc < 4 || weft_c_api_version() != WEFT_C_API_VERSION) return 3;
  const char* command = argv[1];
  weft_device* device = NULL;
  check(weft_device_open(argv[2], &device));
  check(weft_device_set_gpu_budget(device, 5, 0));
  if (strcmp(command, "network") == 0) {
    run_network(device, argv[3], argv + 4);
  } else if (strcmp(command, "chat") == 0) {
    converse(load(device, argv[3], 0), argv[4], argv + 5);
  } else if (strcmp(command, "abandon") == 0) {
    abandon(load(device, argv[3], 0));
  } else {
    generate(load(device, argv[3], strcmp(command, "borrow") == 0), argv[4], argv[5]);
  }
  weft_device_free(device);
  return 0;
}
