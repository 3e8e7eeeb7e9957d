// The check `secret-permissions`: a secret file on this machine can be read by other users, or has a second
// hard link, through which it could be read in spite of a deny on its path.
#include "compiler/checks/analysis.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc {
namespace {

/// Whether a file of this name, though usually kept beside private keys, is meant to be public.
bool is_public(std::string_view name) {
  return name.ends_with(".pub") || name.starts_with("known_hosts") || name == "authorized_keys";
}

/// The secret files to examine: those that are nodes of the view, and those directly inside a secret
/// directory that is a node. Deeper files, such as a browser's caches, are left to the permissions
/// of their directory.
PathSet secret_files(const FileView& view) {
  const Set& secrets = view.effective.secrets(Domain::kPath).all();
  PathSet paths;
  view.root.for_each([&](const FileNode& node) {
    if (!secrets.contains(node.path)) return;
    if (node.kind == FileKind::kFile) paths.insert(node.path);
    const Listing listing = node.kind == FileKind::kDirectory ? view.files->list(node.path) : nullptr;
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      const std::string path = child_of(node.path, entry.name);
      if (entry.kind == FileKind::kFile && secrets.contains(path)) paths.insert(path);
    }
  });
  return paths;
}

}  // namespace

void check_secret_permissions(Analysis& analysis, const FileView& view) {
  for (const std::string& path : secret_files(view)) {
    const FileStatus& status = view.files->status(path);
    // In /etc, group read permission is not reported, because the system deliberately gives a dedicated group
    // access to files such as /etc/shadow.
    const bool open = (status.mode & (is_within(path, "/etc") ? 0004U : 0044U)) != 0;
    const bool ssh_settings = path.ends_with("/.ssh/config");
    if ((!open && status.links < 2) || is_public(name_of(path)) || ssh_settings) continue;
    if (!analysis.unaccepted(Code::kSecretPermissions, view.effective, Set::exactly(path), Axis::kRead))
      continue;
    const Span& declared = view.effective.secrets(Domain::kPath).first_containing(path)->item->span;
    analysis.report_per_witness(
        {Code::kSecretPermissions, declared,
         open ? sformat("the secret `{}` has mode {:o}, so other users can read it", path, status.mode)
              : sformat("the secret `{}` has a second hard link, which no deny protects", path),
         open ? "chmod go-rwx " + shell_word(path) : "replace the other link with a copy, or remove it",
         Severity::kWarning, path});
  }
}

}  // namespace dshc
