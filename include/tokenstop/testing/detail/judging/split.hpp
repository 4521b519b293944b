#pragma once

#include <set>

#include "../../fault.hpp"
#include "../generating/fit_chat.hpp"
#include "run.hpp"

// Whether a loop divided its text rightly among the channels, and if not, in what way.
namespace tokenstop::testing::detail {

/// What a client's channel got. Calls are given one by one where the loop tells them apart.
struct Delivery {
  Channel channel;
  std::string text;
  std::optional<std::vector<std::string>> calls = {};
};

class SplitCheck {
 public:
  /// A client that has hung up need not be sent the rest.
  SplitCheck(const Run::Row& row, const Profile& profile, bool may_stop_short)
      : parts_(row.expected.parts),
        markers_(marker_texts(*row.script.markup)),
        trims_(profile.blanks == Blanks::Trimmed),
        swallows_(profile.swallows_stray_markers),
        may_stop_short_(may_stop_short) {}

  /// The gravest fault, if any.
  std::optional<Fault> fault_in(const std::vector<Delivery>& deliveries) const {
    std::optional<Fault> gravest;
    for (const Delivery& delivery : deliveries) {
      if (is_right(delivery, trims_)) continue;
      const Fault fault = is_right(delivery, true) ? Fault::WrongBlanks : kind_of(delivery);
      gravest = (std::min)(fault, gravest.value_or(fault));
    }
    return gravest;
  }

  bool is_right(const Delivery& delivery) const { return is_right(delivery, trims_); }

  /// For chunks whose text is right.
  bool is_in_order(const std::vector<std::pair<Channel, std::string>>& chunks) const {
    const auto labelled = [](Channel channel, const std::string& text) {
      return std::string(without_blanks(text).size(), static_cast<char>(channel));
    };
    std::string sent;
    std::string due;
    for (const auto& [channel, text] : chunks) sent += labelled(channel, text);
    for (const Part& part : parts_) due += labelled(part.channel, part.text);
    return is_subsequence(sent, due);
  }

 private:
  using Offsets = std::set<std::size_t>;  // npos, once a text that may stop short has been used up

  Offsets after(const Offsets& starts, const std::string& text, const std::string& wanted) const {
    Offsets ends;
    for (const std::size_t at : starts) {
      if (at != npos && text.compare(at, wanted.size(), wanted) == 0) {
        ends.insert(at + wanted.size());
      } else if (may_stop_short_ && is_prefix(slice(text, at), wanted)) {
        ends.insert(npos);
      }
    }
    return ends;
  }

  static Offsets after_any_blanks(Offsets starts, const std::string& text) {
    for (const std::size_t at : starts) {  // a set is walked into what is added to it
      if (text.find_first_of(blanks, at) == at && at != npos) starts.insert(at + 1);
    }
    return starts;
  }

  /// Where in `text` a part may end, given where it may start. Blanks beside a stray marker may go
  /// with it.
  Offsets after_part(Offsets at, const std::string& text, std::string part, bool trims) const {
    for (bool is_loose = trims;; is_loose = true) {
      std::pair<std::size_t, std::string> stray = {npos, ""};
      for (const std::string& marker : markers_) {
        if (swallows_ && part.find(marker) < stray.first) stray = {part.find(marker), marker};
      }
      const bool ends_loose = trims || stray.first != npos;
      std::string kept = part.substr(0, stray.first);
      if (is_loose) kept.erase(0, kept.find_first_not_of(blanks));
      if (ends_loose) kept.erase(kept.find_last_not_of(blanks) + 1);
      at = after(is_loose ? after_any_blanks(at, text) : at, text, kept);
      if (ends_loose) at = after_any_blanks(at, text);
      if (stray.first == npos) return at;
      at.merge(after(at, text, stray.second));
      part.erase(0, stray.first + stray.second.size());
    }
  }

  static bool is_used_up(const Offsets& ends, const std::string& text) {
    return ends.count(text.size()) != 0 || ends.count(npos) != 0;
  }

  bool is_right(const Delivery& delivery, bool trims) const {
    const std::string& text = delivery.text;
    Offsets ends = trims ? after_any_blanks({0}, text) : Offsets{0};
    std::size_t calls = 0;
    for (const Part& part : parts_) {
      if (part.channel != delivery.channel) continue;
      ends = after_part(ends, text, part.text, trims);
      if (!delivery.calls) continue;
      const auto gives = [&](const std::string& call) {
        return is_used_up(after_part({0}, call, part.text, trims), call);
      };
      if (calls < delivery.calls->size() && gives((*delivery.calls)[calls])) {
        ++calls;
      } else if (!gives("")) {
        return false;
      }
    }
    return is_used_up(ends, text) && (!delivery.calls || calls == delivery.calls->size());
  }

  std::string words_of(std::string text) const {
    for (const std::string& marker : markers_) {
      for (std::size_t at = 0; (at = text.find(marker, at)) != npos;) text.erase(at, marker.size());
    }
    return without_blanks(text);
  }

  /// What `text` has between the start and the end that it shares with `wanted`.
  static std::string surplus(const std::string& text, const std::string& wanted) {
    const auto [ours, theirs] =
        std::mismatch(text.begin(), text.end(), wanted.begin(), wanted.end());
    const auto last = std::mismatch(text.rbegin(), std::make_reverse_iterator(ours),
                                    wanted.rbegin(), std::make_reverse_iterator(theirs));
    return {ours, last.first.base()};
  }

  Fault kind_of(const Delivery& delivery) const {
    const std::string wanted = text_on(delivery.channel, parts_);
    if (!is_subsequence(words_of(delivery.text), words_of(wanted))) {
      const std::string extra = surplus(words_of(delivery.text), words_of(wanted));
      std::string others;
      for (const Part& part : parts_) others += part.channel == delivery.channel ? "" : part.text;
      if (is_subsequence(extra, others)) return Fault::WrongChannel;
      const auto has_extra = [&](const std::string& marker) { return marker.find(extra) != npos; };
      return std::any_of(markers_.begin(), markers_.end(), has_extra) ? Fault::MarkerLeaked
                                                                      : Fault::TextAdded;
    }
    if (!is_subsequence(without_blanks(delivery.text), wanted)) return Fault::MarkerLeaked;
    if (delivery.text == wanted) return Fault::WrongChannel;  // calls were joined or divided
    return delivery.text.size() > wanted.size() ? Fault::TextAdded : Fault::TextLost;
  }

  const std::vector<Part>& parts_;
  std::vector<std::string> markers_;
  bool trims_;
  bool swallows_;
  bool may_stop_short_;
};

}  // namespace tokenstop::testing::detail
