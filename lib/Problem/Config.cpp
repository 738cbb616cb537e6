//===- Config.cpp - The choices that make a kernel ------------------------===//

#include "tilegemm/Problem/Config.h"

#include "Parsing.h"

#include <set>

using namespace tilegemm;

/// Far above any legal value, and far below any overflow.
static constexpr int kMaxCount = 1024;

/// Parses counts with an `x` between them. Empty if `text` is anything else.
static std::vector<int> parseCounts(std::string_view text, int most) {
  std::vector<int> counts;
  for (const std::string &part : split(text, 'x')) {
    std::optional<int64_t> count = parseCount(part, 1, most);
    if (!count)
      return {};
    counts.push_back(static_cast<int>(*count));
  }
  return counts;
}

static Status parseField(const std::string &key, const std::string &value,
                         Config &config) {
  int most = key == "tile" ? kMaxTileExtent : kMaxCount;
  std::vector<int> counts = parseCounts(value, most);
  auto expected = [&](std::string_view example) {
    return makeError("bad config field '", key, "=", value, "'; write it as ",
                     key, "=", example, ", with numbers from 1 to ", most);
  };

  if (key == "atom") {
    config.atom = value;
  } else if (key == "tile") {
    if (counts.size() != 3)
      return expected("128x128x64");
    config.tile = {counts[0], counts[1], counts[2]};
  } else if (key == "warps" && counts.size() == 1) {
    config.warpCount = counts[0];
  } else if (key == "warps" || key == "cluster") {
    if (key == "cluster" && counts.size() == 1)
      counts.push_back(1);
    if (counts.size() != 2)
      return expected("2x1");
    (key == "warps" ? config.warps : config.cluster) = {counts[0], counts[1]};
  } else if (key == "stages" || key == "split_k") {
    if (counts.size() != 1)
      return expected("2");
    (key == "stages" ? config.stages : config.splitK) = counts[0];
  } else if (key == "schedule") {
    Result<Schedule> schedule = parseSchedule(value);
    if (!schedule)
      return schedule.error();
    config.schedule = *schedule;
  } else if (key == "main_loop") {
    std::string name = value;
    std::ranges::replace(name, '-', '_');
    if (name == "warp_specialised")
      name = nameOf(MainLoop::WarpSpecialized);
    const auto *found = std::ranges::find(kMainLoopNames, name);
    if (found == kMainLoopNames.end())
      return makeError("bad config field 'main_loop=", value,
                       "'; write one of ",
                       commaSeparated(kMainLoopNames, std::identity()));
    config.mainLoop = static_cast<MainLoop>(found - kMainLoopNames.begin());
  } else if (key == "swap" || key == "pdl" || key == "batch_invariant") {
    bool isOn = value == "1" || value == "true";
    if (!isOn && value != "0" && value != "false")
      return makeError("bad config field '", key, "=", value, "'; write ", key,
                       "=0 or ", key, "=1");
    if (key == "batch_invariant")
      config.batchInvariant = isOn;
    else
      (key == "swap" ? config.swap : config.pdl) = isOn;
  } else if (key == "load_a" || key == "load_b") {
    for (Load load : {Load::Direct, Load::Realign, Load::Repack, Load::Packed})
      if (value == nameOf(load)) {
        (key == "load_a" ? config.loadA : config.loadB) = load;
        return {};
      }
    return makeError("bad config field '", key, "=", value,
                     "'; write direct, realign, repack or packed");
  } else {
    return makeError(
        "unknown config field '", key,
        "'; the fields are atom, tile, warps, stages, cluster, "
        "split_k, schedule, main_loop, swap, pdl, load_a, load_b and "
        "batch_invariant");
  }
  return {};
}

Result<Config> tilegemm::parseConfig(std::string_view text) {
  Config config;
  std::set<std::string> seen;
  for (const std::string &field : split(normalizeName(text), ',')) {
    if (field.empty())
      continue;
    std::vector<std::string> sides = split(field, '=');
    if (sides.size() != 2)
      return makeError("bad config field '", field,
                       "'; write name=value with commas between the fields, "
                       "such as tile=128x128x64,stages=3");
    std::ranges::replace(sides[0], '-', '_');
    if (!seen.insert(sides[0]).second)
      return makeError("the config gives '", sides[0], "' twice; keep one");
    if (Status status = parseField(sides[0], sides[1], config); !status)
      return status.error();
  }
  return config;
}

std::string tilegemm::toString(const Config &config) {
  std::string text;
  auto add = [&](std::string_view key, const auto &field) {
    if (field)
      text += concat(text.empty() ? "" : ",", key, "=", *field);
  };
  add("atom", config.atom);
  add("tile", config.tile);
  add("warps", config.warps);
  add("warps", config.warpCount);
  add("stages", config.stages);
  add("cluster", config.cluster);
  add("split_k", config.splitK);
  if (config.schedule)
    add("schedule", std::optional(nameOf(*config.schedule)));
  if (config.mainLoop)
    add("main_loop", std::optional(nameOf(*config.mainLoop)));
  add("swap", config.swap);
  add("pdl", config.pdl);
  for (auto [key, load] :
       {std::pair("load_a", config.loadA), std::pair("load_b", config.loadB)})
    if (load)
      add(key, std::optional(nameOf(*load)));
  if (config.batchInvariant)
    add("batch_invariant", std::optional(true));
  return text;
}

Config tilegemm::merge(const Config &strong, const Config &weak) {
  Config config = strong;
  auto fill = [&](auto... fields) {
    ((config.*fields = strong.*fields ? strong.*fields : weak.*fields), ...);
  };
  fill(&Config::atom, &Config::tile, &Config::stages, &Config::cluster,
       &Config::splitK, &Config::schedule, &Config::mainLoop, &Config::swap,
       &Config::pdl, &Config::loadA, &Config::loadB);
  if (!strong.warps && !strong.warpCount)
    fill(&Config::warps, &Config::warpCount);
  config.batchInvariant |= weak.batchInvariant;
  return config;
}

Config Config::transposed() const {
  Config config = *this;
  if (tile)
    config.tile = {tile->n, tile->m, tile->k};
  if (warps)
    config.warps = warps->transposed();
  if (cluster)
    config.cluster = cluster->transposed();
  if (swap)
    config.swap = !*swap;
  std::swap(config.loadA, config.loadB);
  return config;
}
