#include "train/compare/variants.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/fail.h"
#include "io/digest.h"
#include "train/setup.h"
#include "weft/models/create.h"

namespace weft::train {
namespace {

constexpr std::string_view in_variants = "compare";
// With these, the losses would not be of the same tokens.
constexpr std::string_view token_keys[] = {"data",         "val_data",     "text_field",
                                           "val_fraction", "val_tokens",   "tokenizer",
                                           "preset",       "chat_template"};

bool has_setting(const std::string& architecture, const std::string& key) {
  return std::ranges::count(architecture_settings(architecture), key) > 0;
}

void check_applies(const ComparisonConfig& config, const std::string& key) {
  const auto has_it = [&](const std::string& name) { return has_setting(name, key); };
  if (std::ranges::any_of(config.architectures, has_it)) return;
  fail<ArgumentError>(in_variants,
                      "'{}' is not a setting of training, or of any of these architectures", key);
}

void check_distinct(const std::vector<std::string>& items, std::string_view flag) {
  if (items.empty()) fail<ArgumentError>(in_variants, "{} is required", flag);
  std::set<std::string_view> seen;
  for (const std::string& item : items) {
    if (!seen.insert(item).second)
      fail<ArgumentError>(in_variants, "{} has '{}' twice", flag, item);
  }
}

/// A sweep whose key has no prefix and no dashes.
struct Dimension {
  std::string key;
  bool is_of_model = false;
  std::vector<std::string> values;
};

Dimension dimension_of(const Sweep& sweep, const ComparisonConfig& config) {
  constexpr std::string_view prefix = "model.";
  std::string key = sweep.key;
  std::ranges::replace(key, '-', '_');
  check_distinct(sweep.values, message("a value for {}", key));
  if (std::ranges::count(TrainConfig::settings(), key, &TrainConfig::Setting::key) == 0) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
    check_applies(config, key);
    return {key, true, sweep.values};
  }
  if (key == "arch" || key == "seed" || key == "out") {
    fail<ArgumentError>(in_variants, "cannot sweep {}; use --arch, --seeds and one --out", key);
  }
  if (std::ranges::count(token_keys, key) > 0) {
    fail<ArgumentError>(in_variants, "cannot sweep {}: the losses would be of different tokens",
                        key);
  }
  return {key, false, sweep.values};
}

Variant with_value(const Variant& variant, const Dimension& dimension, const std::string& value) {
  TrainConfig config;
  config.set(dimension.is_of_model ? "model." + dimension.key : dimension.key, value);
  config.fill_from(variant.config);
  return {message("{} {}={}", variant.name, dimension.key, value), config};
}

void check_count(size_t variants, int64_t seeds) {
  if (static_cast<int64_t>(variants) <= ComparisonConfig::max_runs / seeds) return;
  fail<ArgumentError>(in_variants, "that is over the limit of {} runs", ComparisonConfig::max_runs);
}

std::vector<Variant> variants_of(const std::string& architecture, const ComparisonConfig& config,
                                 const std::vector<Dimension>& dimensions) {
  std::vector<Variant> variants = {{architecture, config.train}};
  TrainConfig& own = variants.front().config;
  own.arch = architecture;
  std::erase_if(own.model,
                [&](const auto& item) { return !has_setting(architecture, item.first); });
  for (const Dimension& dimension : dimensions) {
    if (dimension.is_of_model && !has_setting(architecture, dimension.key)) continue;
    check_count(variants.size() * dimension.values.size(), config.seeds);
    for (const Variant& variant : std::exchange(variants, {})) {
      for (const std::string& value : dimension.values) {
        variants.push_back(with_value(variant, dimension, value));
      }
    }
  }
  return variants;
}

}  // namespace

std::vector<Variant> list_variants(const ComparisonConfig& config) {
  if (config.seeds < 1) fail<ArgumentError>(in_variants, "--seeds must be at least 1");
  check_distinct(config.architectures, "--arch");
  for (const std::string& architecture : config.architectures) check_architecture(architecture);

  std::vector<Dimension> dimensions;
  for (const Sweep& sweep : config.sweeps) {
    Dimension dimension = dimension_of(sweep, config);
    if (std::ranges::count(dimensions, dimension.key, &Dimension::key) > 0) {
      fail<ArgumentError>(in_variants, "{} is swept twice", dimension.key);
    }
    dimensions.push_back(std::move(dimension));
  }
  // So that a variant's name does not depend on the order of the flags.
  std::ranges::sort(dimensions, {}, &Dimension::key);

  std::vector<Variant> all;
  for (const std::string& architecture : config.architectures) {
    std::ranges::move(variants_of(architecture, config, dimensions), std::back_inserter(all));
    check_count(all.size(), config.seeds);
  }
  for (const Variant& variant : all) {
    if (variant.config.from)
      fail<ArgumentError>(in_variants, "it trains new models, so it has no --from");
  }
  return all;
}

void check_model_settings_apply(const ComparisonConfig& config) {
  for (const auto& [key, value] : config.train.model) check_applies(config, key);
}

std::string run_folder_name(const std::string& variant, uint64_t seed) {
  constexpr size_t longest = 100, digest_length = 12;
  // No capitals, since some file systems ignore case.
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789-_.=+ ";
  std::string name = variant.substr(0, longest);
  for (char& c : name) {
    if (plain.find(c) == std::string_view::npos) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : '_';
  }
  if (name.starts_with('.') || name.starts_with('-')) name.front() = '_';
  if (name != variant) {
    Digest digest;
    digest.add(variant);
    name += "~" + digest.finish().substr(0, digest_length);
  }
  std::ranges::replace(name, ' ', ',');
  return message("{}-seed{}", name, seed);
}

}  // namespace weft::train

weft::Sweep weft::Sweep::parse(std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == std::string_view::npos) fail<ArgumentError>("sweep", "'{}' is not KEY=A,B", text);
  return {std::string(text.substr(0, sign)),
          train::split_at_commas(std::vector{std::string(text.substr(sign + 1))})};
}
