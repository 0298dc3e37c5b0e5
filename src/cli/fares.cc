#include "cli/fares.h"

namespace gateline::cli {

Result<std::optional<fares::Period>> period_option(const Arguments& arguments) {
  const auto [from, to] = GL_TRY(date_range(arguments));
  if (arguments.has("--changed") && !from && !to) return std::nullopt;
  if (arguments.has("--changed") || !from || !to)
    return fail(Blame::usage, "give both --from and --to, or else --changed");
  return fares::Period{*from, *to};
}

Result<std::optional<std::int32_t>> bounded_option(const Arguments& arguments, std::string_view name, std::int32_t most,
                                                   std::optional<std::int32_t> otherwise) {
  const std::optional<std::uint64_t> count = GL_TRY(count_option(arguments, name));
  if (!count) return otherwise;
  if (std::cmp_greater(*count, most)) return fail(Blame::usage, "{} is at most {}", name, most);
  return static_cast<std::int32_t>(*count);
}

}  // namespace gateline::cli
