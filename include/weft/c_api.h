/* Weft's C interface (C99): load a language model, tokenize, generate and chat, and run a saved
 * network. docs/c_api.md is its manual.
 *
 * Errors. A function that can fail returns a weft_status, and weft_last_error() has the text. A
 * handle that it was to return is then NULL. No C++ exception leaves a function.
 *
 * Ownership. Free each handle once, in any order: an object keeps alive what it needs. Freeing
 * NULL does nothing. Arguments are copied, except the bytes of a weft_file. Text is UTF-8.
 *
 * Threads. Any thread may call. Devices and models may be used by several threads at once; a job,
 * a chat or a network by one at a time. Callbacks come from any thread, and must not call Weft.
 * Functions that can wait for a file, a device or a job say "Blocks". No other does.
 *
 * Options. Zero a struct and set its struct_size; 0 is every other field's default, and NULL
 * stands for all defaults. Later versions only add fields at the end.
 *
 *     weft_generate_options options = {.struct_size = sizeof options, .max_tokens = 40};
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Grows by one with each release that adds to this file. Nothing in it changes or goes. */
#define WEFT_C_API_VERSION 1

/* The library's WEFT_C_API_VERSION. */
int32_t weft_c_api_version(void);
/* Such as "0.1.0". */
const char* weft_version(void);

/* ---- Errors ---- */

typedef int32_t weft_status;
enum {
  WEFT_OK = 0,
  WEFT_ERROR_ARGUMENT = 1,      /* NULL, or a value, shape or id that is out of range */
  WEFT_ERROR_NOT_FOUND = 2,     /* no such file or model */
  WEFT_ERROR_FORMAT = 3,        /* a file is malformed, cut short or past a limit */
  WEFT_ERROR_UNSUPPORTED = 4,   /* Weft, this build or this device lacks the feature */
  WEFT_ERROR_IO = 5,            /* the system failed a read or a write */
  WEFT_ERROR_NETWORK = 6,       /* a download failed */
  WEFT_ERROR_DEVICE = 7,        /* no such GPU, or it failed or was lost */
  WEFT_ERROR_OUT_OF_MEMORY = 8, /* of the host or the device */
  WEFT_ERROR_TOO_SMALL = 9,     /* the buffer is; the count that is needed has been stored */
  WEFT_ERROR_INTERNAL = 10
};

/* Why this thread's last failed call failed, or "". Valid until its next failure. */
const char* weft_last_error(void);

/* ---- Logging and threads, for the whole process ---- */

enum { WEFT_LOG_INFO = 0, WEFT_LOG_WARNING = 1, WEFT_LOG_OFF = 2 };

typedef void (*weft_log_callback)(int32_t level, const char* message, void* user_data);

/* NULL restores standard error. Blocks until calls of the old callback have returned. */
weft_status weft_set_log_callback(weft_log_callback callback, void* user_data);
/* Drops messages below `level`. */
weft_status weft_set_log_level(int32_t level);
/* How many threads CPU ops use; 0 is one for each core. */
weft_status weft_set_cpu_threads(int32_t count);
/* Freed objects are stopped and destroyed on other threads. Blocks until all of them are gone. */
void weft_wait_for_cleanup(void);

/* ---- Devices ---- */

typedef struct weft_device weft_device;

enum {
  WEFT_DEVICE_CPU = 0,
  WEFT_DEVICE_DISCRETE_GPU = 1,
  WEFT_DEVICE_INTEGRATED_GPU = 2,
  WEFT_DEVICE_VIRTUAL_GPU = 3,
  WEFT_DEVICE_SOFTWARE_GPU = 4
};

typedef struct weft_device_info {
  char id[16]; /* "cpu" or "gpu:N" */
  char name[236];
  int32_t kind;
} weft_device_info;

/* The CPU, then every GPU. Blocks. */
weft_status weft_device_list(weft_device_info* devices, size_t capacity, size_t* count);
/* `name` is "auto", "cpu", "gpu" or "gpu:N". Blocks. */
weft_status weft_device_open(const char* name, weft_device** device);
weft_status weft_device_get_info(const weft_device* device, weft_device_info* info);
/* An allocation that would pass `bytes` fails; 0 lifts the cap. Blocks. */
weft_status weft_device_set_max_memory(weft_device* device, uint64_t bytes);
/* Cuts GPU work into submissions of about `milliseconds` (0: no limit), of which `max_queued` are
 * unfinished at most (0: one under a limit). The CPU ignores both. */
weft_status weft_device_set_gpu_budget(weft_device* device, double milliseconds,
                                       int32_t max_queued);
void weft_device_free(weft_device* device);

/* ---- Jobs: work on a thread of Weft's own ---- */

typedef struct weft_job weft_job;

enum {
  WEFT_FINISH_NONE = 0,   /* not done, failed, or a load that succeeded */
  WEFT_FINISH_LENGTH = 1, /* max_tokens was reached, or a chat's context is full */
  WEFT_FINISH_EOS = 2,    /* the model gave an end id */
  WEFT_FINISH_STOP = 3,   /* a stop string appeared */
  WEFT_FINISH_CANCELLED = 4
};

/* What a job has made since the last look. It belongs to the job, and is valid until the next
 * poll, wait or free. Later versions only add fields at the end. */
typedef struct weft_update {
  int32_t done; /* this is the last update with anything in it */
  int32_t finish_reason;
  const char* text; /* whole characters, followed by a 0 byte */
  size_t text_length;
  const char* reasoning; /* the same, for a chat reply's <think> block */
  size_t reasoning_length;
  const int32_t* tokens;
  size_t token_count;
  double progress; /* of a load: the share of its weights, from 0 to 1 */
  uint64_t downloaded_bytes;
} weft_update;

/* A job that failed gives what it made, and from then on its error, with an update that is done. */
weft_status weft_job_poll(weft_job* job, const weft_update** update);
/* The same, but blocks until there is a new token or the job is done. */
weft_status weft_job_wait(weft_job* job, const weft_update** update);
/* Asks the job to stop. Any thread may call this, even while another waits. */
weft_status weft_job_cancel(weft_job* job);
/* Cancels the job too. */
void weft_job_free(weft_job* job);

/* ---- Language models ---- */

typedef struct weft_model weft_model;

enum { WEFT_WEIGHTS_AUTO = 0, WEFT_WEIGHTS_F32 = 1, WEFT_WEIGHTS_F16 = 2, WEFT_WEIGHTS_BF16 = 3 };

/* One of a model's files, in memory. */
typedef struct weft_file {
  const char* name; /* "config.json", "model.safetensors" and so on; NULL for a GGUF file */
  const void* data; /* never written to */
  size_t size;
} weft_file;

typedef struct weft_load_options {
  size_t struct_size;
  const weft_device* device; /* NULL is "auto" */
  int32_t weights;           /* WEFT_WEIGHTS_…: the type of the matrices */
  /* The rest is for files in memory, which are needed until the load is over. With `borrow` set,
   * the CPU uses weights where they lie, and they are needed for as long as the model is. */
  int32_t borrow;
  /* Called once, when they are no longer needed, even on a failure, unless struct_size is at fault.
   */
  void (*release)(void* user_data);
  void* user_data;
} weft_load_options;

/* `name` is a folder, a .gguf file, or a hub name such as "openai-community/gpt2". Blocks. */
weft_status weft_model_load(const char* name, const weft_load_options* options, weft_model** model);
/* Blocks. */
weft_status weft_model_load_memory(const weft_file* files, size_t count,
                                   const weft_load_options* options, weft_model** model);
/* The same two as jobs. */
weft_status weft_model_start_load(const char* name, const weft_load_options* options,
                                  weft_job** job);
weft_status weft_model_start_load_memory(const weft_file* files, size_t count,
                                         const weft_load_options* options, weft_job** job);
/* The model of a load that is done. It can be taken once. */
weft_status weft_job_take_model(weft_job* job, weft_model** model);

weft_status weft_model_vocab_size(const weft_model* model, int64_t* size);
weft_status weft_model_context_length(const weft_model* model, int64_t* length);
void weft_model_free(weft_model* model);

/* ---- Tokens ---- */

enum {
  WEFT_TOKENS_NO_SPECIAL = 1, /* special tokens are read as ordinary text, and not written */
  WEFT_TOKENS_ADD_BOS = 2     /* start with BOS if the model asks for it, as prompts do */
};

/* Both store the count that is needed. With a NULL buffer and no capacity, that is all they do. */
weft_status weft_tokenize(const weft_model* model, const char* text, size_t length, uint32_t flags,
                          int32_t* ids, size_t capacity, size_t* count);
/* Writes `*length` bytes and then a 0 byte, which needs room too. */
weft_status weft_detokenize(const weft_model* model, const int32_t* ids, size_t count,
                            uint32_t flags, char* text, size_t capacity, size_t* length);

/* ---- Generation ---- */

/* Greedy, unless temperature, top_k, top_p or min_p is set. */
typedef struct weft_generate_options {
  size_t struct_size;
  int64_t max_tokens;        /* default: 128, and in a chat what the context holds */
  int64_t context;           /* default: the model's, at most 4,096; a chat has its own */
  double temperature;        /* default, when sampling: 1 */
  int64_t top_k;             /* keeps the k likeliest tokens */
  double top_p;              /* keeps the fewest likeliest tokens whose mass reaches it */
  double min_p;              /* drops those less likely than this share of the likeliest */
  double repetition_penalty; /* default: 1, which is none */
  uint64_t seed;
  int32_t use_seed;        /* without it, each run draws differently */
  int32_t ignore_eos;      /* goes on past the model's end ids */
  const char* const* stop; /* ends before the first of these strings */
  size_t stop_count;
} weft_generate_options;

/* Starts continuing a prompt. Updates hold the continuation alone. */
weft_status weft_generate(const weft_model* model, const char* prompt,
                          const weft_generate_options* options, weft_job** job);
/* The same from ids, which needs no tokenizer. */
weft_status weft_generate_from_ids(const weft_model* model, const int32_t* ids, size_t count,
                                   const weft_generate_options* options, weft_job** job);

/* ---- Chat ---- */

typedef struct weft_chat weft_chat;

typedef struct weft_chat_options {
  size_t struct_size;
  const char* system;         /* the system prompt */
  const char* chat_template;  /* Jinja, in place of the model's */
  const char* variables_json; /* for the template, such as {"enable_thinking": false} */
  int64_t context;            /* default: the model's, at most 4,096 */
} weft_chat_options;

/* A conversation, which keeps its KV cache between turns and drops the oldest when it is full. */
weft_status weft_chat_create(const weft_model* model, const weft_chat_options* options,
                             weft_chat** chat);
/* Starts the reply to a user's message. It follows the chat's earlier replies. */
weft_status weft_chat_send(weft_chat* chat, const char* message,
                           const weft_generate_options* options, weft_job** job);
/* The next message starts afresh, with the system prompt. */
weft_status weft_chat_clear(weft_chat* chat);
void weft_chat_free(weft_chat* chat);

/* ---- Saved networks: the files of weft::nn::save_network ---- */

typedef struct weft_network weft_network;

enum { WEFT_ARRAY_F32 = 0, WEFT_ARRAY_I32 = 1 };

/* Row-major elements in the host's memory. */
typedef struct weft_array {
  const void* data;
  const int64_t* shape;
  int32_t rank;
  int32_t type; /* WEFT_ARRAY_…; i32 is for an embedding's ids */
} weft_array;

/* A NULL device is the CPU. Both block, and the second keeps no pointer to `data`. */
weft_status weft_network_load(const char* path, const weft_device* device, weft_network** network);
weft_status weft_network_load_memory(const void* data, size_t size, const weft_device* device,
                                     weft_network** network);
/* The output is f32, and points into the network until its next run or free. Blocks. */
weft_status weft_network_run(weft_network* network, const weft_array* input, weft_array* output);
void weft_network_free(weft_network* network);

#ifdef __cplusplus
}
#endif
