#include "command_line.hpp"

#include <algorithm>

#include "argument_file.hpp"
#include "base/text.hpp"
#include "failure.hpp"
#include "flags.hpp"

namespace framewire::cdi_test {
namespace {

/// A negative number is a value, so that its flag can say what is wrong with it.
bool is_flag(const std::string& word) {
  return word.starts_with('-') && (word[1] < '0' || word[1] > '9');
}

/// What is left of a flag without its dashes, its letter case and any "=VALUE".
std::string essence_of(std::string_view word) {
  std::string essence = detail::lower_case(word.substr(0, word.find('=')));
  std::erase_if(essence, [](char letter) { return letter == '-' || letter == '_'; });
  return essence;
}

Result<const Flag*> find_flag(const std::string& word) {
  for (const Flag& flag : all_flags()) {
    if (word == flag.name || word == flag.short_name) return &flag;
  }
  for (const Flag& flag : all_flags()) {
    if (essence_of(word) != essence_of(flag.name)) continue;
    return wrong_call("'{:.200}' is not a flag: write {}{}{}", word, flag.name,
                      flag.values.empty() ? "" : " ", flag.values);
  }
  return wrong_call("'{:.200}' is not a flag: see --help", word);
}

Result<void> apply_flag(const Flag& flag, std::span<const std::string> words, TestPlan& plan) {
  if (flag.scope != Scope::global && plan.connections.empty()) {
    return wrong_call("{} belongs to a connection: put -X before it", flag.name);
  }
  if (flag.scope == Scope::stream && plan.connections.back().streams.empty()) {
    return wrong_call("{} belongs to a stream: put -S before it", flag.name);
  }
  Values values(flag.name, words);
  flag.apply(plan, values);
  return values.finish();
}

Result<TestPlan> read_flags(std::span<const std::string> words) {
  TestPlan plan;
  for (auto word = words.begin(); word != words.end();) {
    if (word->starts_with('@')) {
      return wrong_call("'{:.200}': an @FILE is the only argument, and holds no other", *word);
    }
    const auto flag = find_flag(*word);
    FRAMEWIRE_TRY(flag);
    const auto next = std::find_if(word + 1, words.end(), is_flag);
    FRAMEWIRE_TRY(apply_flag(**flag, {word + 1, next}, plan));
    if (plan.answer) return plan;
    word = next;
  }
  FRAMEWIRE_TRY(complete(plan));
  return plan;
}

}  // namespace

Result<TestPlan> read_command_line(std::span<const std::string> arguments) {
  if (arguments.size() != 1 || !arguments[0].starts_with('@')) return read_flags(arguments);
  const auto words = read_argument_file(arguments[0].substr(1));
  FRAMEWIRE_TRY(words);
  return read_flags(*words);
}

}  // namespace framewire::cdi_test
