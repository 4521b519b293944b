// Turns as each family's chat template writes them.

#include "transcript.hpp"

using namespace tokenstop;

namespace {

Labelled thinking(const char* text) { return {Channel::Reasoning, "thinking", text}; }
Labelled answer(const char* text) { return {Channel::Answer, "answer", text}; }
Labelled call(const std::string& text) { return {Channel::ToolCall, "call", text}; }
Labelled recipient(const char* text) { return {Channel::ToolCall, "recipient", text}; }
Labelled arguments(const char* text) { return {Channel::ToolCall, "arguments", text}; }

}  // namespace

TEST_CASE("the presets are listed in the order of their release") {
  const auto names = Markup::preset_names();
  CHECK(std::vector<std::string>(names.begin(), names.begin() + 23) ==
        std::vector<std::string>{
            "qwen3",    "deepseek", "kimi",    "seed-oss", "mistral", "gemma4", "granite", "cohere",
            "llama3",   "harmony",  "minimax", "kimi-k3",  "apertus", "lfm2",   "llama4",  "muse",
            "minicpm5", "olmo3",    "phi4",    "nemotron", "hunyuan", "ernie",  "glm4v"});
}

TEST_CASE("the first marker of a preset's thinking ends it, and begins no call") {
  for (const auto& name : Markup::preset_names()) {
    const Markup markup = Markup::preset(name);
    for (const auto& section : markup.sections()) {
      if (section.channel != Channel::Reasoning) continue;
      CAPTURE(name);
      const std::string closer =
          section.markers.at(0).text + (name == "kimi-k3" ? "think<|sep|>" : "");
      const Markup thinking(section.name, markup.sections());
      CHECK(thinking.after(closer).start().channel != Channel::Reasoning);
      CHECK(thinking.after(closer).start().channel != Channel::ToolCall);
    }
  }
}

TEST_CASE("qwen3") {
  const Family qwen{
      "qwen3", {"<think>", "</think>", "<tool_call>", "</tool_call>"}, "<|im_start|>assistant\n"};
  qwen.check("<think>\nHm.\n</think>\n\nYes.", {thinking("Hm.\n"), answer("Yes.")});
  qwen.check("Wait.\n<tool_call>\n{\"a\": 1}\n</tool_call>\n<tool_call>\n{}\n</tool_call>",
             {answer("Wait.\n"), call("{\"a\": 1}\n"), call("{}\n")});
  qwen.check("<think>Hm.<tool_call>{}</tool_call>", {thinking("Hm."), call("{}")});
  qwen.after("<think>\n").check("Hm.</think>\n\nYes.", {thinking("Hm."), answer("Yes.")});
  qwen.after("<think>\n\n</think>\n\n").check("Yes.", {answer("Yes.")});

  const Family glm{"qwen3",
                   {"</think>", "<tool_call>", "</tool_call>", "<arg_key>", "</arg_key>"},
                   "<|assistant|>"};
  glm.after("<think>").check("Hm.</think><tool_call>f<arg_key>a</arg_key></tool_call>",
                             {thinking("Hm."), call("f<arg_key>a</arg_key>")});
  glm.after("</think>").check("Yes.", {answer("Yes.")});
}

TEST_CASE("deepseek") {
  const Family deepseek{
      "deepseek",
      {"<think>", "</think>", "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>",
       "<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>", "<｜tool▁sep｜>", "｜DSML｜"},
      "<｜Assistant｜>"};
  deepseek.check("<think>\nHm.\n</think>\n\nYes.", {thinking("Hm.\n"), answer("Yes.")});
  deepseek.after("<think>\n").check("Hm.</think>Yes.", {thinking("Hm."), answer("Yes.")});

  const std::string two =
      "<｜tool▁call▁begin｜>f<｜tool▁sep｜>{}<｜tool▁call▁end｜>"
      "<｜tool▁call▁begin｜>g<｜tool▁sep｜>{}<｜tool▁call▁end｜>";
  const std::string block = "<｜tool▁calls▁begin｜>" + two + "<｜tool▁calls▁end｜>";
  deepseek.after("</think>").check("Wait." + block, {answer("Wait."), call(two)});
  deepseek.after("<think>").check("Hm." + block, {thinking("Hm."), call(two)});

  const std::string invoke = "<｜DSML｜invoke name=\"f\">\n</｜DSML｜invoke>\n";
  for (const std::string tag : {"｜DSML｜function_calls>", "｜DSML｜tool_calls>"}) {
    const std::string dsml = fmt::format("<{0}\n{1}</{0}", tag, invoke);
    deepseek.after("<think>").check("Hm.</think>\n\n" + dsml, {thinking("Hm."), call(invoke)});
    deepseek.after("<think>").check("Hm." + dsml, {thinking("Hm."), call(invoke)});
  }
}

TEST_CASE("kimi") {
  const Family kimi{
      "kimi",
      {"<think>", "</think>", "<|tool_calls_section_begin|>", "<|tool_calls_section_end|>",
       "<|tool_call_begin|>", "<|tool_call_argument_begin|>", "<|tool_call_end|>"},
      "<|im_assistant|>assistant<|im_middle|>"};
  kimi.check("<think>Hm.</think>Yes.", {thinking("Hm."), answer("Yes.")});
  kimi.check("◁think▷Hm.◁/think▷Yes.", {thinking("Hm."), answer("Yes.")});

  const std::string two =
      "<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}<|tool_call_end|>"
      "<|tool_call_begin|>functions.g:1<|tool_call_argument_begin|>{}<|tool_call_end|>";
  const std::string block = "<|tool_calls_section_begin|>" + two + "<|tool_calls_section_end|>";
  kimi.check("<think></think>Wait." + block, {answer("Wait."), call(two)});
  kimi.after("<think>").check("Hm." + block, {thinking("Hm."), call(two)});
}

TEST_CASE("seed-oss") {
  const Family seed{"seed-oss",
                    {"<seed:think>", "</seed:think>", "<seed:tool_call>", "</seed:tool_call>"},
                    "<seed:bos>assistant\n"};
  seed.check("<seed:think>Hm.</seed:think>\nYes.", {thinking("Hm."), answer("Yes.")});
  seed.check(
      "<seed:think>Hm.</seed:think>\n<seed:tool_call>\n<function=f>\n</function>\n</"
      "seed:tool_call>\n"
      "<seed:tool_call>\n<function=g>\n</function>\n</seed:tool_call>",
      {thinking("Hm."), call("<function=f>\n</function>\n"), call("<function=g>\n</function>\n")});
  seed.after("<seed:think>")
      .check("Hm.<seed:tool_call>f</seed:tool_call>", {thinking("Hm."), call("f")});
}

TEST_CASE("mistral") {
  const Family mistral{"mistral", {"[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]"}, ""};
  mistral.check("[THINK]Hm.[/THINK]See [1].", {thinking("Hm."), answer("See [1].")});
  mistral.check("Wait.[TOOL_CALLS]f[ARGS]{}[TOOL_CALLS]g[ARGS]{\"a\": [1]}",
                {answer("Wait."), call("f[ARGS]{}"), call("g[ARGS]{\"a\": [1]}")});
  mistral.after("[THINK]").check("Hm.[TOOL_CALLS]f[ARGS]{}", {thinking("Hm."), call("f[ARGS]{}")});
}

TEST_CASE("gemma4") {
  const Family gemma{"gemma4",
                     {"<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", "<|\"|>"},
                     "<|turn>model\n"};
  gemma.check("<|channel>thought\nA thought.\n<channel|>I thought so.",
              {thinking("A thought.\n"), answer("I thought so.")});
  gemma.check("<|channel>thought\n<channel|>Yes.", {answer("Yes.")});
  gemma.check("<|channel><channel|>Yes.", {answer("Yes.")});
  gemma.after("<|channel>thought\n").check("thought\nHm.", {thinking("Hm.")});
  gemma.check("thought", {answer("thought")});
  gemma.check("<|tool_call>call:f{a:<|\"|>x<|\"|>}<tool_call|><|tool_call>call:g{}<tool_call|>",
              {call("call:f{a:<|\"|>x<|\"|>}"), call("call:g{}")});
  gemma.after("<|channel>thought\n<channel|>").check("Yes.", {answer("Yes.")});
  gemma.after("<|channel>thought\n")
      .check("Hm.<|tool_call>call:f{}<tool_call|>", {thinking("Hm."), call("call:f{}")});
}

TEST_CASE("granite") {
  const Family granite{"granite", {"<|tool_call|>"}, "<|start_of_role|>assistant<|end_of_role|>"};
  granite.check("Here is my thought process:\nHm.\n\nHere is my response:\nYes.",
                {thinking("Hm.\n\n"), answer("Yes.")});
  granite.check("Here's my thought process: Hm. Here's my response: Yes.",
                {thinking(" Hm. "), answer(" Yes.")});
  granite.check("Here is a list.", {answer("Here is a list.")});
  granite.check("No. Here is my thought process: none.",
                {answer("No. Here is my thought process: none.")});
  granite.check("<think>Hm.</think>\n<response>Yes.</response>",
                {thinking("Hm."), {Channel::Answer, "response", "Yes."}});
  granite.check("Send <response>1</response>.", {answer("Send <response>1</response>.")});
  granite.check("<|tool_call|>[{\"name\": \"f\"}, {\"name\": \"g\"}]",
                {call("[{\"name\": \"f\"}, {\"name\": \"g\"}]")});
  granite.check("<|tool_call|>[1]<|tool_call|>[2]", {call("[1]"), call("[2]")});
}

TEST_CASE("cohere") {
  const Family cohere{
      "cohere",
      {"<|START_THINKING|>", "<|END_THINKING|>", "<|START_ACTION|>", "<|END_ACTION|>",
       "<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|START_TEXT|>", "<|END_TEXT|>"},
      "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>"};
  cohere.check("<|START_RESPONSE|>Yes.<|END_RESPONSE|>", {answer("Yes.")});
  cohere.check("Yes.", {answer("Yes.")});
  cohere.check(
      "<|START_THINKING|>Hm.<|END_THINKING|><|START_ACTION|>[\n  {},\n  {}\n]<|END_ACTION|>",
      {thinking("Hm."), call("[\n  {},\n  {}\n]")});
  cohere.after("<|START_THINKING|>")
      .check("Hm.<|END_THINKING|><|START_TEXT|>Yes.<|END_TEXT|>",
             {thinking("Hm."), answer("Yes.")});
  cohere.after("<|START_THINKING|><|END_THINKING|>")
      .check("<|START_TEXT|>Yes.<|END_TEXT|>", {answer("Yes.")});
}

TEST_CASE("llama3") {
  const Family llama{
      "llama3", {"<|python_tag|>"}, "<|start_header_id|>assistant<|end_header_id|>\n\n"};
  llama.check("<|python_tag|>search.call(query=\"x\")", {call("search.call(query=\"x\")")});
  llama.check("Wait.<|python_tag|>f()<|python_tag|>g()",
              {answer("Wait."), call("f()"), call("g()")});
  llama.check("{\"name\": \"f\", \"parameters\": {}}",
              {answer("{\"name\": \"f\", \"parameters\": {}}")});
  llama.check("<think>Hm.</think>", {answer("<think>Hm.</think>")});
}

TEST_CASE("harmony") {
  const Family gpt{"harmony",
                   {"<|start|>", "<|channel|>", "<|constrain|>", "<|message|>", "<|end|>",
                    "<|call|>", "<|return|>"},
                   "<|start|>assistant"};
  const std::string next = "<|start|>assistant";
  const std::string thought = "<|channel|>analysis<|message|>Hm.<|end|>" + next;

  SECTION("thinking and answers") {
    gpt.check(thought + thought + "<|channel|>final<|message|>Yes.<|return|>",
              {thinking("Hm."), thinking("Hm."), answer("Yes.")});
    gpt.check("<|channel|>final <|constrain|>analysis_schema<|message|>{}", {answer("{}")});
    gpt.check("<|message|>Yes.", {answer("Yes.")});
    gpt.check("<|channel|>analysis<|message|>Set to=1.<|end|>" + next +
                  "<|channel|>final<|message|>analysis to=2",
              {thinking("Set to=1."), answer("analysis to=2")});
    gpt.after("<|channel|>analysis<|message|>").check("Hm.", {thinking("Hm.")});
    gpt.after(thought + "<|channel|>final<|message|>").check("Yes.", {answer("Yes.")});
  }
  SECTION("the recipient after the channel") {
    gpt.check(
        thought + "<|channel|>commentary to=functions.f <|constrain|>json<|message|>{}<|call|>",
        {thinking("Hm."), recipient("functions.f "), arguments("{}")});
    gpt.check("<|channel|>commentary to=functions.f<|constrain|>json<|message|>{}",
              {recipient("functions.f"), arguments("{}")});
    gpt.check("<|channel|>analysis to=python code<|message|>print(1)",
              {recipient("python code"), arguments("print(1)")});
  }
  SECTION("the recipient before the channel") {
    gpt.check(thought + " to=functions.analysis<|channel|>commentary json<|message|>{}<|call|>",
              {thinking("Hm."), recipient("functions.analysis"), arguments("{}")});
    gpt.check(" to=browser.open<|channel|>analysis <|constrain|>json<|message|>{}",
              {recipient("browser.open"), arguments("{}")});
    gpt.check(" to=f<|channel|>commentary to=f<|message|>{}", {recipient("f"), arguments("{}")});
  }
  SECTION("a preamble, then two calls") {
    gpt.check("<|channel|>commentary<|message|>Plan.<|end|>" + next +
                  "<|channel|>commentary to=f<|message|>1<|call|>" + next +
                  " to=g<|channel|>commentary<|message|>2<|call|>",
              {answer("Plan."), recipient("f"), arguments("1"), recipient("g"), arguments("2")});
  }
  SECTION("a call with no body") {
    gpt.check(" to=f<|channel|>commentary<|end|>" + next + "<|channel|>final<|message|>Yes.",
              {recipient("f"), answer("Yes.")});
  }
}

TEST_CASE("a call's marker in the thinking begins a call, but in granite, cohere and harmony") {
  struct Quote {
    const char* preset;
    const char* opening;
    const char* marker;
    Channel then;
  };
  for (const auto& [preset, opening, marker, then] : {
           Quote{"qwen3", "<think>", "<tool_call>", Channel::ToolCall},
           Quote{"deepseek", "<think>", "<｜tool▁calls▁begin｜>", Channel::ToolCall},
           Quote{"kimi", "<think>", "<|tool_calls_section_begin|>", Channel::ToolCall},
           Quote{"seed-oss", "<seed:think>", "<seed:tool_call>", Channel::ToolCall},
           Quote{"mistral", "[THINK]", "[TOOL_CALLS]", Channel::ToolCall},
           Quote{"gemma4", "<|channel>thought", "<|tool_call>", Channel::ToolCall},
           Quote{"granite", "<think>", "<|tool_call|>", Channel::Reasoning},
           Quote{"cohere", "<|START_THINKING|>", "<|START_ACTION|>", Channel::Reasoning},
           Quote{"harmony", "<|channel|>analysis<|message|>", "to=f", Channel::Reasoning},
       }) {
    INFO(preset);
    Rules rules;
    rules.markup = Markup::preset(preset);
    Stream stream(rules);
    stream.push(1, fmt::format("{}I could write {}.", opening, marker));
    CHECK(stream.channel() == then);

    Stream answering(rules);
    answering.push(1, fmt::format("<|message|>It begins with {}.", opening));
    CHECK(answering.channel() == Channel::Answer);
  }
}
