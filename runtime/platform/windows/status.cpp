// Finding out what files are on Windows: their kinds, their real names, and where links lead.
#include <array>
#include <cstring>

#include "compiler/host/host_paths.hpp"
#include "runtime/platform/windows/files.hpp"
#include "runtime/platform/windows/win32.hpp"
// This has to follow <windows.h>.
#include <winioctl.h>

namespace dshc::platform {
namespace {

/// `tag` says what kind of reparse point the file is, if it is one. Symbolic links and junctions are "name
/// surrogates". Others, such as the files that OneDrive keeps, behave as ordinary files.
FileKind kind_of(DWORD attributes, DWORD tag) {
  constexpr DWORD kUnixSocketTag = 0x80000023;
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    if (IsReparseTagNameSurrogate(tag)) return FileKind::kLink;
    if (tag == kUnixSocketTag) return FileKind::kSocket;
  }
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::kDirectory : FileKind::kFile;
}

/// Throws SystemError.
FileStatus status_of_open(HANDLE file) {
  if (GetFileType(file) != FILE_TYPE_DISK) return {FileKind::kDevice, 0600};
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_ATTRIBUTE_TAG_INFO reparse{};
  if (!GetFileInformationByHandle(file, &facts)) throw last_error();
  if ((facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
      !GetFileInformationByHandleEx(file, FileAttributeTagInfo, &reparse, sizeof reparse))
    throw last_error();
  const FileKind kind = kind_of(facts.dwFileAttributes, reparse.ReparseTag);
  // Windows has no permission bits, only an attribute that makes a file read-only.
  const bool read_only = kind == FileKind::kFile && (facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0;
  const std::uint64_t index = std::uint64_t{facts.nFileIndexHigh} << 32U | facts.nFileIndexLow;
  return {kind,
          read_only ? 0500U : 0700U,
          facts.nNumberOfLinks,
          {facts.dwVolumeSerialNumber, index},
          kind == FileKind::kFile};
}

/// The start of REPARSE_DATA_BUFFER, which only the kit for drivers declares. Offsets and sizes are in bytes.
struct ReparseHeader {
  ULONG tag;
  USHORT data_size;
  USHORT reserved;
  USHORT target_offset;
  USHORT target_size;
  USHORT shown_offset;
  USHORT shown_size;
};

}  // namespace

FileStatus status_of(const std::string& path, LastLink last) {
  try {
    const DWORD flags = last == LastLink::kKeep ? FILE_FLAG_OPEN_REPARSE_POINT : 0;
    return status_of_open(open_existing(path, FILE_READ_ATTRIBUTES, flags).get());
  } catch (const SystemError& error) {
    const bool missing =
        error.is(std::errc::no_such_file_or_directory) || error.is(std::errc::not_a_directory);
    return {missing ? FileKind::kMissing : FileKind::kUnknown};
  }
}

std::string real_path_of(const std::string& path) {
  const Handle file = open_existing(path, FILE_READ_ATTRIBUTES);
  return from_api_path(text_from(
      [&](wchar_t* into, DWORD size) { return GetFinalPathNameByHandleW(file.get(), into, size, 0); }));
}

// std::filesystem::read_symlink would do, but not every C++ library lets it read a junction.
std::string link_text_of(const std::string& path) {
  const Handle link = open_existing(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  std::array<char, MAXIMUM_REPARSE_DATA_BUFFER_SIZE> data{};
  DWORD size = 0;
  if (!DeviceIoControl(link.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, data.data(),
                       MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr))
    throw last_error();
  ReparseHeader header{};
  std::memcpy(&header, data.data(), sizeof header);
  const bool symbolic = header.tag == IO_REPARSE_TAG_SYMLINK;
  // A symbolic link has a word of flags before its names, and a junction has none.
  const std::size_t start = sizeof header + (symbolic ? sizeof(ULONG) : 0) + header.target_offset;
  if ((!symbolic && header.tag != IO_REPARSE_TAG_MOUNT_POINT) || start + header.target_size > size)
    throw SystemError(ENOTSUP);
  std::wstring target(header.target_size / sizeof(wchar_t), L'\0');
  std::memcpy(target.data(), &data.at(start), target.size() * sizeof(wchar_t));
  // An absolute target has the kernel's prefix `\??\`. Turn that into `\\?\`, which from_api_path removes.
  if (target.starts_with(LR"(\??\)")) target[1] = L'\\';
  return from_api_path(target);
}

std::vector<DirectoryEntry> list_directory(const std::string& path, const EntryFilter& wanted) {
  std::wstring pattern = api_path(path);
  pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
  WIN32_FIND_DATAW found{};
  HANDLE opened =
      FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &found, FindExSearchNameMatch, nullptr, 0);
  if (opened == INVALID_HANDLE_VALUE) {
    // The root of an empty drive has no entry at all, not even `.`.
    if (GetLastError() == ERROR_FILE_NOT_FOUND) return {};
    throw last_error();
  }
  const std::unique_ptr<void, decltype(&FindClose)> search(opened, FindClose);
  std::vector<DirectoryEntry> entries;
  do {
    const std::wstring_view wide = static_cast<const wchar_t*>(found.cFileName);
    std::string name = to_utf8(wide);
    // A name with half a surrogate pair has no spelling in UTF-8, and the file would seem to be missing.
    if (to_utf16(name) != wide) throw SystemError(EILSEQ);
    const FileKind kind = kind_of(found.dwFileAttributes, found.dwReserved0);
    if (name != "." && name != ".." && (!wanted || wanted(name, kind)))
      entries.push_back({std::move(name), kind});
  } while (FindNextFileW(search.get(), &found));
  if (GetLastError() != ERROR_NO_MORE_FILES) throw last_error();
  return entries;
}

}  // namespace dshc::platform
