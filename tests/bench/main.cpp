#include <fmt/format.h>

#include <cstdio>
#include <tokenstop/regex.hpp>

#include "../support/stress.hpp"
#include "calls.hpp"
#include "contenders.hpp"
#include "replies.hpp"
#include "stops.hpp"

namespace bench {
namespace {

/// `units` is how many tokens, or sets, one call of `work` deals with.
template <class Work>
void add(const std::string& name, std::size_t units, Work work) {
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    while (state.KeepRunning()) work();
    state.counters["units"] = static_cast<double>(units);
  });
}

template <class Contender>
void add_pushes(const std::string& name, const Corpus& corpus, std::shared_ptr<Contender> contender,
                std::size_t tokens = corpus_length, std::size_t tokens_a_row = row_length) {
  add(name, tokens, [=, &corpus] {
    Contender& row = *contender;
    const std::int32_t* const ids = corpus.ids.data();
    const std::string_view* const pieces = corpus.pieces.data();
    for (std::size_t first = 0; first < tokens; first += tokens_a_row) {
      row.reset();
      for (std::size_t at = first, end = first + tokens_a_row; at < end; ++at) {
        if (row.push(ids[at], pieces[at]))
          throw std::runtime_error(name + " found a stop where there is none");
      }
    }
  });
}

/// Plants some of the stops in the corpus. Each must be found, and at the token that ends it.
template <class Contender>
void check_first_match(const std::string& name, Contender& contender, const Corpus& corpus,
                       const Strings& stops) {
  for (std::size_t index = 0; index < stops.size(); index += 1 + stops.size() / 16) {
    const std::string head = std::string(corpus.pieces[index * 100].data(), 500) + stops[index];
    const std::string text = head + " and more text";
    std::size_t end = 0;
    std::size_t start = 0;
    contender.reset();
    do {
      start = end;
      end += word_piece(std::string_view(text).substr(start));
    } while (!contender.push(10, std::string_view(text).substr(start, end - start)) &&
             end < text.size());
    if (start >= head.size() || end < head.size())
      throw std::runtime_error(name + " disagrees on the first match");
  }
}

void add_stop_count(const Corpus& corpus, const Strings& stops) {
  const auto add_checked = [&](const char* method, auto contender, std::size_t tokens) {
    const std::string name = fmt::format("{}/{}", method, stops.size());
    check_first_match(name, *contender, corpus, stops);
    add_pushes(name, corpus, contender, tokens);
  };
  add_checked("tokenstop", std::make_shared<Tokenstop<true>>(rules_with(stops)), corpus_length);
  add_checked("hyperscan", std::make_shared<Hyperscan>(compile_for_hyperscan(stops)),
              corpus_length);
  // With thousands of stops these two would take a minute a pass, so they get less of the corpus.
  const std::size_t tokens = std::min(corpus_length, 16 * corpus_length / stops.size());
  add_checked("search_per_stop", std::make_shared<SearchPerStop>(stops), tokens);
  add_checked("cursor_per_stop", std::make_shared<CursorPerStop>(stops), tokens);
  add(fmt::format("build_tokenstop/{}", stops.size()), 1,
      [=] { benchmark::DoNotOptimize(tokenstop::StopSet<char>(stops)); });
  add(fmt::format("build_hyperscan/{}", stops.size()), 1,
      [=] { benchmark::DoNotOptimize(compile_for_hyperscan(stops)); });
}

void add_chat(const Corpus& corpus, const Strings& stops) {
  for (const std::size_t hidden : {4U, 1000U}) {
    const auto row = std::make_shared<ChatRow>(chat_rules(stops, hidden));
    check_first_match("chat", *row, corpus, stops);
    add_pushes(fmt::format("chat/{}", hidden), corpus, row);
  }
  tokenstop::Rules rules = chat_rules(stops, 4);
  rules.finders = {tokenstop::compile_regex({R"(\(\d{3}\) \d{3}-\d{4}!)"}).value()};
  add_pushes("regex", corpus, std::make_shared<ChatRow>(rules));

  const auto add_start = [](const char* name, const tokenstop::Rules<>& row_rules) {
    add(name, 1, [=] { benchmark::DoNotOptimize(ChatRow(row_rules).push(10, "Hello")); });
  };
  add_start("start/plain", rules_with(stops));
  add_start("start/chat", chat_rules(stops, 1000));
}

void add_calls(const Corpus& corpus, const Strings& stops) {
  const tokenstop::ChatRequest<> request = request_to_write(chat_rules(stops, 4));
  const auto add_call = [&](const std::string& name, const std::string& text, auto work) {
    add(name, text.size() / call_piece, [=] { work(request, text); });
  };
  const auto row_alone = [](const auto& same, std::string_view text) {
    stream_call(same, text, [](const auto& delta) { benchmark::DoNotOptimize(delta); });
  };
  const std::string file(corpus.pieces[0].data(), 655360);
  for (const auto& [syntax, write] : {std::pair{"json", &call_in_json}, {"tags", &call_in_tags}}) {
    add_call(fmt::format("call_row/{}", syntax), write(file.substr(0, 65536)), row_alone);
    add_call(fmt::format("call/{}/1x", syntax), write(file.substr(0, 65536)), read_call);
    add_call(fmt::format("call/{}/10x", syntax), write(file), read_call);
  }
  for (const std::size_t times : {1U, 10U}) {
    std::string tags;
    while (tags.size() < times * 65536) tags += "a </function> <parameter>b</parameter>";
    add_call(fmt::format("dense_tags/{}x", times), call_in_tags(tags), read_call);
  }
  add_call("call_parsed_again", call_in_json(file.substr(0, 65536)), parse_call_again);
}

void add_replies(const Corpus& corpus) {
  using tokenstop::Api;
  const tokenstop::Checkpoint<> model = model_of(corpus);
  add("reply/event", reply_length,
      [=, request = tokenstop::read_chat_request("{}", model, "").value()] {
        to_events(model, request);
      });
  for (const auto& [name, api] :
       {std::pair{"chat", Api::Chat}, {"messages", Api::Messages}, {"responses", Api::Responses}})
    add(fmt::format("reply/{}", name), reply_length,
        [request = streamed(model, api)] { to_bytes(request); });
  for (const auto& [name, family] : {std::pair{"json", "qwen3"}, {"tags", "seed-oss"}}) {
    const auto request = streamed(model.with_family(tokenstop::ModelFamily::preset(family)),
                                  Api::Chat, requiring_one_of(100));
    add(fmt::format("constraint/{}", name), 1,
        [reply = request.reply("").value()] { benchmark::DoNotOptimize(reply.constraint()); });
  }
}

/// Runs `rows` rows of `length` tokens at a time, beside `ended` that end at once.
void add_loop(const std::string& name, const Corpus& corpus, const Strings& stops, std::size_t rows,
              std::size_t length, std::size_t ended = 0) {
  add(name, corpus_length, [=, &corpus, stop_rules = rules_with(stops)] {
    std::size_t next = 0;
    tokenstop::BatchDecodeLoop loop(
        [&](auto& batch) {
          for (auto& row : batch) {
            row.emit(corpus.ids[next % corpus_length], corpus.pieces[next % corpus_length]);
            ++next;
          }
        },
        {tokenstop::Layout::Compact});
    tokenstop::Rules rules = stop_rules;
    while (next < corpus_length) {
      for (std::size_t row = 0; row < rows + ended; ++row) {
        rules.max_tokens = row < rows ? length : 1;
        loop.add(rules);
      }
      benchmark::DoNotOptimize(
          loop.run([](const auto& delta) { benchmark::DoNotOptimize(delta.text.size()); }));
    }
  });
}

void run(const char* manual, const char* chinese_file) {
  const Corpus prose = english(manual);
  const Corpus hanzi = chinese(chinese_file);
  const Corpus worst = all_a();
  benchmark::AddCustomContext(
      "bytes_a_piece", fmt::format("{:.2f}", static_cast<double>(prose.bytes) / corpus_length));

  add_pushes("floor", prose, std::make_shared<Floor>());
  const Strings stops = stop_strings(prose, 4096);
  for (const int count : {1, 4, 16, 256, 4096})
    add_stop_count(prose, {stops.begin(), stops.begin() + count});

  const Strings four(stops.begin(), stops.begin() + 4);
  add_replies(prose);
  add_chat(prose, four);
  add_calls(prose, four);
  add_pushes(
      "chinese", hanzi,
      std::make_shared<Tokenstop<true>>(rules_with({stops[0], stops[1], "用户：", "的答案如上"})));
  add_pushes("worst_case", worst,
             std::make_shared<Tokenstop<true>>(rules_with({std::string(1023, 'a') + 'b'})),
             corpus_length, corpus_length);
  for (const std::size_t count : {4U, 256U}) {
    add_pushes(fmt::format("ids/{}", count), prose,
               std::make_shared<Tokenstop<false>>(rules_with({}, stop_sequences(prose, count))));
  }
  for (const std::size_t rows : {8U, 64U, 1024U})
    add_loop(fmt::format("loop/{}", rows), prose, four, rows, row_length);
  add_loop("long_rows/alone", prose, four, 8, corpus_length / 8);
  add_loop("long_rows/beside_ended", prose, four, 8, corpus_length / 8, 1016);
  for (const stress::Case& each : stress::cases) {
    for (const std::size_t times : {1U, 10U}) {
      const std::size_t size = times * stress::usual_size;
      add(fmt::format("{}/{}x", each.name, times), size,
          [=] { benchmark::DoNotOptimize(each.run(size)); });
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 3)
    throw std::runtime_error("usage: bench PERL_MANUAL_FOLDER CHINESE_FILE [--benchmark_...]");
  bench::run(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
