// A machine as it would be with a git revision checked out. The work tree's files, its submodules' included,
// come from git's objects, exactly as they are stored. Every other file is the real machine's.
#pragma once

#include <set>

#include "driver/gate/git.hpp"

namespace dshc::driver {

/// It cannot be written to, and is for one thread. A method throws Failure if it needs objects that git
/// lacks.
class RevisionHost final : public Host {
 public:
  RevisionHost(const Host& machine, const Git& git, const std::string& revision);

  /// The real paths of the revision's files. With `in_submodules`, also of those in each submodule that can
  /// be read.
  [[nodiscard]] std::vector<std::string> files(bool in_submodules) const;

  [[nodiscard]] Os os() const override { return machine_.os(); }
  [[nodiscard]] const ProcessContext& process() const override { return machine_.process(); }
  [[nodiscard]] FileStatus status(const std::string& path, LastLink last) const override;
  [[nodiscard]] std::string real_path(const std::string& path) const override;
  [[nodiscard]] std::string link_text(const std::string& path) const override;
  [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& path,
                                                 const EntryFilter& wanted) const override;
  [[nodiscard]] Input read(const std::string& path, ReadRule rule) const override;
  [[nodiscard]] std::string peek(const std::string& path, std::size_t most) const override;

  // Loading a policy needs none of these. Each throws InternalError.
  [[nodiscard]] bool permits(const std::string& /*path*/, Permission /*permission*/) const override {
    refuse();
  }
  [[nodiscard]] std::unique_ptr<StagedFile> stage(const std::string& /*path*/,
                                                  std::string /*bytes*/) override {
    refuse();
  }
  void create(const std::string& /*path*/, std::string_view /*bytes*/, unsigned /*mode*/) override {
    refuse();
  }
  void make_directory(const std::string& /*path*/) override { refuse(); }
  void remove(const std::string& /*path*/) override { refuse(); }
  [[nodiscard]] std::shared_ptr<void> defer_interrupts() override { refuse(); }
  [[nodiscard]] ProgramResult run_program(const std::vector<std::string>& /*command*/,
                                          const std::string& /*directory*/) const override {
    refuse();
  }

 private:
  /// The superproject or a submodule, at one commit.
  struct Checkout {
    Git git;
    std::string revision;
    std::string top;
  };
  struct Entry {
    FileKind kind = FileKind::kDirectory;
    std::string object{};
    std::shared_ptr<const Checkout> checkout{};
    /// Set for a submodule whose entries have not been read yet. `object` is then its commit.
    bool is_unread_submodule = false;
  };

  [[noreturn]] static void refuse() { throw InternalError("a revision serves only to load policies"); }
  void add_entries(const std::shared_ptr<const Checkout>& checkout) const;
  void read_submodule(const std::string& path, Entry& entry) const;
  [[nodiscard]] bool is_inside(const std::string& real) const;
  /// These take a path in which only the last component may be a link.
  [[nodiscard]] FileStatus status_at(const std::string& real) const;
  [[nodiscard]] std::string text_at(const std::string& real) const;
  /// Resolves the links in `path`, which need not exist. Throws SystemError.
  [[nodiscard]] std::string locate(const std::string& path, LastLink last) const;

  const Host& machine_;
  std::string top_;
  std::string directory_;
  /// By real path.
  mutable std::map<std::string, Entry> entries_;
  /// By object name.
  mutable std::map<std::string, std::string> blobs_;
};

}  // namespace dshc::driver
