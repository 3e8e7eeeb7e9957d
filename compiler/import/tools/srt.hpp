// The sandbox of sandbox-runtime, which Claude Code embeds.
#pragma once

#include "compiler/import/draft.hpp"

namespace dshc::import {

/// The lists of both tools, filled from either one's settings and then ranked as srt ranks them.
class SrtRules {
 public:
  enum List { kDenyRead, kAllowRead, kAllowWrite, kDenyWrite, kLists };

  /// Relative paths start at the item `base`.
  SrtRules(Draft& draft, std::string base) : draft_(draft), base_(std::move(base)) {}

  /// A string, or an object with a `path`.
  void add_path(List list, const Node& entry);
  void add_path(List list, const std::string& path, const Span& span, const std::string& base,
                bool globs = true);
  void add_host(bool allows, const std::string& host, const Span& span);
  /// What the tool does without being told.
  void add_implicit(List list, std::string_view items);

  /// These take the keys that both tools have.
  void read_filesystem(const Node& filesystem);
  void read_network(const Node& network);
  void read_credentials(const Node& credentials);
  void read_weakenings(const Node& settings);

  /// Leaves out the built-in protections, as `default: allow` does.
  void write_anywhere(const Span& cause) { writable_anywhere_ = cause; }
  void write();

 private:
  /// An entry that holds on both systems, or on macOS alone.
  struct Path {
    Entry entry;
    bool macos_only;
  };

  [[nodiscard]] Entries entries(List list, bool macos) const;
  void write_reads();
  void write_writes();
  void warn_of_covered_writes();

  Draft& draft_;
  std::string base_;
  std::array<std::vector<Path>, kLists> paths_;
  Entries sealed_, allowed_hosts_, denied_hosts_, denied_variables_;
  /// Rules to add as they are: a heading, its items and its systems.
  std::vector<std::tuple<std::string, Entries, Systems>> extras_;
  std::optional<Span> writable_anywhere_;
  std::optional<Span> files_unconfined_;
  bool git_config_ = false;
};

}  // namespace dshc::import
