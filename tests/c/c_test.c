/* A C program's use of tokenstop::c, with each misuse. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tokenstop/tokenstop.h>

static void check(bool holds, int line) {
  if (holds) return;
  printf("line %d has failed; the last error was: %s\n", line, tokenstop_error());
  exit(1);
}
static bool has(const char* text, const char* part) { return text && strstr(text, part); }

#define CHECK(condition) check(condition, __LINE__)
#define REFUSED(call, cause) CHECK(!(call) && has(tokenstop_error(), cause))
#define TEXT(literal) literal, strlen(literal)

static const int32_t eos = 0;

static tokenstop_model* new_model(const char* family) {
  const char* const pieces[] = {"<|im_end|>", "<think>", "</think>", "Hi", "\n"};
  const size_t sizes[] = {10, 7, 8, 2, 1};
  const tokenstop_ids ids = {&eos, 1};
  return tokenstop_model_from_vocabulary(pieces, sizes, 5, ids, ids, "<think><tool_call>", family);
}

static void ids_to_bytes(void) {
  tokenstop_model* model = new_model(NULL);
  tokenstop_request* request = tokenstop_request_read(
      model, "responses",
      TEXT("{\"input\": \"Hi\", \"stream\": true, \"thinking_token_budget\": 1}"));
  CHECK(has(tokenstop_request_json(request),
            "\"messages\":[{\"role\":\"user\",\"content\":\"Hi\"}]"));
  tokenstop_reply* reply =
      tokenstop_reply_new(request, TEXT("<|im_start|>assistant\n<think>"), "mine");
  tokenstop_model_free(model);
  tokenstop_request_free(request);
  tokenstop_reply_set_usage(reply, 7, 3, SIZE_MAX, SIZE_MAX);

  const int32_t word = 3;
  const int32_t stranger = 5;
  CHECK(has(tokenstop_reply_push(reply, 0, &word, 1), "\"id\":\"mine\""));
  tokenstop_ids forced = {NULL, 0};
  tokenstop_ids masked = {NULL, 0};
  CHECK(tokenstop_reply_sampling(reply, 0, &forced, &masked));
  CHECK(forced.size == 2 && forced.data[1] == 2 && masked.size == 1 && masked.data[0] == eos);
  REFUSED(tokenstop_reply_push(reply, 0, &stranger, 1), "vocabulary");
  REFUSED(tokenstop_reply_push(reply, 1, &word, 1), "no choice 1");
  REFUSED(tokenstop_reply_push(reply, 0, NULL, 1), "NULL");
  REFUSED(tokenstop_reply_push_text(reply, 0, TEXT("Hi")), "no text");
  REFUSED(tokenstop_reply_finish(reply, 0, "eos"), "must be one of");

  const int32_t rest[] = {4, 2, 3, 0};
  CHECK(!tokenstop_reply_finished(reply, SIZE_MAX));
  CHECK(has(tokenstop_reply_push(reply, 0, rest, 4), "\"total_tokens\":12"));
  CHECK(tokenstop_reply_finished(reply, SIZE_MAX) && tokenstop_reply_status(reply) == 200);
  CHECK(has(tokenstop_reply_message(reply, 0), "\"content\":\"Hi\",\"reasoning_content\":\"Hi"));
  REFUSED(tokenstop_reply_push(reply, 0, &word, 1), "finished");
  tokenstop_reply_free(reply);
}

static tokenstop_reply* new_reply(const char* api, const char* body) {
  tokenstop_model* model = new_model("qwen3");
  tokenstop_request* request = tokenstop_request_read(model, api, TEXT(body));
  tokenstop_reply* reply = tokenstop_reply_new(request, NULL, 0, NULL);
  tokenstop_request_free(request);
  tokenstop_model_free(model);
  return reply;
}

static void text_and_logprobs(void) {
  tokenstop_reply* reply = new_reply("chat",
                                     "{\"messages\": [{\"role\": \"user\"}], \"tools\": "
                                     "[{\"name\": \"ls\"}], \"tool_choice\": \"required\"}");
  CHECK(has(tokenstop_reply_constraint(reply, false), "structural_tag"));
  CHECK(!has(tokenstop_reply_constraint(reply, true), "\"begin\":\"<think>\""));
  CHECK(*tokenstop_reply_push_text(reply, 0, TEXT("No.")) == '\0');
  CHECK(has(tokenstop_reply_finish(reply, SIZE_MAX, "stop"), "\"param\":\"tool_choice\""));
  CHECK(tokenstop_reply_status(reply) == 500);
  tokenstop_reply_free(reply);

  reply = new_reply("completions", "{\"prompt\": \"a\", \"logprobs\": 1, \"max_tokens\": 1}");
  const tokenstop_candidate sampled = {3, -0.5F};
  REFUSED(tokenstop_reply_push(reply, 0, &sampled.id, 1), "logprobs");
  CHECK(has(tokenstop_reply_push_logprobs(reply, 0, sampled, &sampled, 1), "[{\"Hi\":-0.5}]"));
  tokenstop_reply_free(reply);
}

int main(void) {
  ids_to_bytes();
  text_and_logprobs();

  tokenstop_model* model = new_model(NULL);
  const char* const call =
      "<tool_call>{\"name\": \"ls\", \"arguments\": {}}</tool_call><|im_end|>junk";
  CHECK(has(tokenstop_parse(model, TEXT(call), "", "[{\"name\": \"ls\"}]"), "tool_calls"));
  CHECK(!has(tokenstop_parse(model, TEXT(call), "", NULL), "tool_calls"));
  REFUSED(tokenstop_parse(model, TEXT(call), NULL, NULL), "NULL");
  REFUSED(tokenstop_request_read(model, "chat", TEXT("{")), "request");
  REFUSED(tokenstop_request_read(model, "gemini", TEXT("{}")), "must be one of");
  REFUSED(tokenstop_request_read(NULL, "chat", TEXT("{}")), "NULL");
  REFUSED(tokenstop_request_read(model, "chat", TEXT("{\"n\": 0}")), "n is 0");
  CHECK(has(tokenstop_error_body("chat", 400, tokenstop_error(), NULL), "\"param\":\"n\""));
  REFUSED(tokenstop_model_load("no such folder", NULL), "no such folder");
  REFUSED(new_model("unheard of"), "unheard of");
  CHECK(tokenstop_reply_finished(NULL, 0));
  tokenstop_model_free(model);
  return 0;
}
