/* tokenstop for C, and for any language that calls C. Link the CMake target tokenstop::c.
 *
 * A function that can fail gives NULL or false, and leaves its cause in
 * tokenstop_error(). A handle may be freed in any order. A model or a request may be used by
 * several threads at once, and a reply by one at a time. */
#ifndef TOKENSTOP_H
#define TOKENSTOP_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): it is C */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tokenstop_model tokenstop_model;
typedef struct tokenstop_request tokenstop_request;
typedef struct tokenstop_reply tokenstop_reply;

typedef struct {
  const int32_t* data;
  size_t size;
} tokenstop_ids;

typedef struct {
  int32_t id;
  float logprob;
} tokenstop_candidate;

/* All text that the library gives is JSON or server-sent events, and ends in its only zero byte. It
 * lasts until this thread's next call that gives text. */

/* The cause of this thread's last failure. */
const char* tokenstop_error(void);

/* The body to send with an HTTP status. An `api` is "chat", "messages", "responses" or
 * "completions". `code`, such as "context_length_exceeded", may be NULL. */
const char* tokenstop_error_body(const char* api, int status, const char* message,
                                 const char* code);

/* From a checkpoint's folder. `family` is NULL, or overrules the model's own: a name, or its JSON.
 */
tokenstop_model* tokenstop_model_load(const char* folder, const char* family);

/* For an engine that has no folder: each id's bytes, and the ids of the special and EOS tokens. */
tokenstop_model* tokenstop_model_from_vocabulary(const char* const* pieces, const size_t* sizes,
                                                 size_t count, tokenstop_ids special,
                                                 tokenstop_ids eos, const char* chat_template,
                                                 const char* family);
void tokenstop_model_free(tokenstop_model* model);

/* A whole turn, as OpenAI's assistant message. `tools` is a request's list of them, or NULL. */
const char* tokenstop_parse(const tokenstop_model* model, const char* output, size_t size,
                            const char* prompt, const char* tools);

/* If it fails, the client is at fault. */
tokenstop_request* tokenstop_request_read(const tokenstop_model* model, const char* api,
                                          const char* body, size_t size);
void tokenstop_request_free(tokenstop_request* request);

/* An object with all that the engine needs of it: messages, tools, template_options, prefill,
 * prompts, stream, choices, max_tokens, and top_logprobs, which is null if it asks for no logprobs.
 */
const char* tokenstop_request_json(const tokenstop_request* request);

/* `prompt` is what the model was given. `id` names the response; with NULL it is random. */
tokenstop_reply* tokenstop_reply_new(const tokenstop_request* request, const char* prompt,
                                     size_t size, const char* id);
void tokenstop_reply_free(tokenstop_reply* reply);

/* Give the prompt's counts before the first push. SIZE_MAX leaves either of the last two to be
 * counted, which is right for ids. */
void tokenstop_reply_set_usage(tokenstop_reply* reply, size_t prompt_tokens, size_t cached_tokens,
                               size_t completion_tokens, size_t reasoning_tokens);

/* Each of these gives the bytes to send, which may be none. Choices count from 0. */
const char* tokenstop_reply_push(tokenstop_reply* reply, size_t choice, const int32_t* ids,
                                 size_t count);
const char* tokenstop_reply_push_text(tokenstop_reply* reply, size_t choice, const char* text,
                                      size_t size);
const char* tokenstop_reply_push_logprobs(tokenstop_reply* reply, size_t choice,
                                          tokenstop_candidate sampled,
                                          const tokenstop_candidate* top, size_t count);
/* `reason` is "stop", "length", "context_full", "cancelled" or "error". SIZE_MAX is every choice.
 */
const char* tokenstop_reply_finish(tokenstop_reply* reply, size_t choice, const char* reason);

/* Whether a choice has ended, or with SIZE_MAX the response. A bad argument counts as ended. */
bool tokenstop_reply_finished(const tokenstop_reply* reply, size_t choice);

/* The HTTP status of a response that is not streamed. */
int tokenstop_reply_status(const tokenstop_reply* reply);

/* The ids that the sampler must take next, and those that it must not. They last until a push. */
bool tokenstop_reply_sampling(const tokenstop_reply* reply, size_t choice, tokenstop_ids* forced,
                              tokenstop_ids* masked);

/* An xgrammar structural tag, or "" if the model is free. */
const char* tokenstop_reply_constraint(const tokenstop_reply* reply, bool after_thinking);

/* As tokenstop_parse gives it. */
const char* tokenstop_reply_message(const tokenstop_reply* reply, size_t choice);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
