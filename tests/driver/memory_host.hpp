// A Host whose files exist only in memory, so that the driver's tests touch nothing real and can make any
// step fail.
#pragma once

#include <map>
#include <set>

#include "compiler/host/host.hpp"

namespace test {

class MemoryHost final : public dshc::Host {
 public:
  /// Starts in /home/u/ws, the top of a git repository, with HOME and PATH set, and with the few system files
  /// that the standard library expects.
  MemoryHost();

  // For setting a test up. Each makes the missing directories above `path`.
  void write(const std::string& path, std::string text, unsigned mode = 0644);
  void link(const std::string& path, std::string target);
  void directory(const std::string& path);
  void device(const std::string& path);
  void hard_link(const std::string& path, const std::string& existing);

  /// The contents of a regular file, or "(missing)" if there is none.
  [[nodiscard]] std::string text(const std::string& path) const;
  [[nodiscard]] bool exists(const std::string& path) const;

  dshc::Os system = dshc::Os::kLinux;
  dshc::ProcessContext context;
  std::string standard_input;
  std::string standard_output;
  /// Absolute paths that cannot be staged or created, and directories that cannot be listed.
  std::set<std::string> unwritable;
  std::set<std::string> unlistable;
  /// Called with the real path just before a file or directory is created, to play a rival process.
  std::function<void(const std::string&)> before_creating = [](const std::string& /*path*/) {};
  /// Plays each program that is run.
  std::function<dshc::ProgramResult(const std::vector<std::string>& command, const std::string& directory)>
      programs = [](const std::vector<std::string>& command,
                    const std::string& /*directory*/) -> dshc::ProgramResult {
    throw dshc::Failure("a machine in memory cannot run " + command.front());
  };

  [[nodiscard]] dshc::Os os() const override { return system; }
  [[nodiscard]] const dshc::ProcessContext& process() const override { return context; }
  [[nodiscard]] dshc::FileStatus status(const std::string& path, dshc::LastLink last) const override;
  [[nodiscard]] bool permits(const std::string& path, dshc::Permission permission) const override;
  [[nodiscard]] std::string real_path(const std::string& path) const override;
  [[nodiscard]] std::string link_text(const std::string& path) const override;
  [[nodiscard]] std::vector<dshc::DirectoryEntry> list(const std::string& path,
                                                       const dshc::EntryFilter& wanted) const override;
  [[nodiscard]] dshc::Input read(const std::string& path, dshc::ReadRule rule) const override;
  [[nodiscard]] std::string peek(const std::string& path, std::size_t most) const override;
  [[nodiscard]] std::unique_ptr<dshc::StagedFile> stage(const std::string& path, std::string bytes) override;
  void create(const std::string& path, std::string_view bytes, unsigned mode) override;
  void make_directory(const std::string& path) override;
  void remove(const std::string& path) override;
  [[nodiscard]] std::shared_ptr<void> defer_interrupts() override { return nullptr; }
  [[nodiscard]] dshc::ProgramResult run_program(const std::vector<std::string>& command,
                                                const std::string& directory) const override {
    return programs(command, directory);
  }

 private:
  struct File {
    dshc::FileKind kind;
    /// A regular file's contents, or a link's target.
    std::string bytes{};
    unsigned mode = 0755;
  };

  /// The real path that `path` leads to. Its last component need not exist. Throws SystemError.
  [[nodiscard]] std::string locate(const std::string& path, dshc::LastLink last) const;
  /// Throws SystemError if there is no such file.
  [[nodiscard]] const File& file_at(const std::string& path, dshc::LastLink last) const;
  void put(const std::string& path, std::shared_ptr<File> file);

  /// By real path. Hard links share a File.
  std::map<std::string, std::shared_ptr<File>> files_;
};

}  // namespace test
