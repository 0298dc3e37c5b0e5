#include "formats/pages.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace gateline::pages {
namespace {

constexpr std::size_t kLongestLine = 100;

std::unexpected<Error> damaged() { return fail(Blame::data, "its pages are damaged or cut off"); }

class Records final : public Source {
 public:
  explicit Records(SourcePtr file) : file_(std::move(file)) {}

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const std::span<char> room = into.subspan(done);
      if (!brackets_.empty()) {
        const std::size_t count = brackets_.copy(room.data(), room.size());
        brackets_.remove_prefix(count);
        done += count;
      } else if (left_ > 0) {
        const std::size_t count = std::min<std::uint64_t>(left_, room.size());
        if (GL_TRY(file_->read(room.first(count))) < count) return damaged();
        done += count;
        left_ -= count;
        if (left_ == 0) brackets_ = "]\n";
      } else if (!GL_TRY(open_page())) {
        break;
      }
    }
    return done;
  }

 private:
  Result<> skip(std::uint64_t bytes) {
    for (std::array<char, 4096> unused; bytes > 0;) {
      const std::size_t count = std::min<std::uint64_t>(bytes, unused.size());
      if (GL_TRY(file_->read({unused.data(), count})) < count) return damaged();
      bytes -= count;
    }
    return {};
  }

  Result<bool> open_page() {
    GL_TRY(skip(std::exchange(behind_, 0)));
    std::string line;
    for (char c = 0; c != '\n'; line += c) {
      const bool has_ended = GL_TRY(file_->read({&c, 1})) == 0;
      if (has_ended && line.empty()) return false;
      if (has_ended || line.size() > kLongestLine) return damaged();
    }
    const std::vector<std::string_view> words = split(trim(line), ' ');
    std::array<std::uint32_t, 3> numbers{};
    if (words.size() != 5 || words[0] != "page") return damaged();
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      const std::string_view digits = words[at + 2];
      if (std::from_chars(digits.begin(), digits.end(), numbers[at]).ec != std::errc{}) return damaged();
    }
    const auto [size, begin, end] = numbers;
    if (begin > end || end > size) return damaged();
    GL_TRY(skip(begin));
    left_ = end - begin;
    behind_ = std::uint64_t{size} - end + 1;
    brackets_ = left_ > 0 ? "[" : "[]\n";
    return true;
  }

  SourcePtr file_;
  /// The empty array tells the text's format, whatever its first record is.
  std::string_view brackets_ = "[]";
  /// Of the records at hand, and from their end to the next page.
  std::uint64_t left_ = 0, behind_ = kFirstLine.size();
};

}  // namespace

void append(std::string& file, std::uint64_t number, std::string_view body, std::string_view records) {
  const std::size_t begin = records.empty() ? 0 : records.data() - body.data();
  if (file.empty()) file += kFirstLine;
  file += formatted("page {} {} {} {}\n", number, body.size(), begin, begin + records.size());
  file += body;
  file += '\n';
}

SourcePtr records_of(SourcePtr file) { return std::make_unique<Records>(std::move(file)); }

}  // namespace gateline::pages
