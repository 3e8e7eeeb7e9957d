#include "driver/launch/keys.hpp"

#include "compiler/files/view.hpp"
#include "compiler/reporting/quotation.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "driver/launch/placeholder.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {
namespace {

/// A key as it was found, and the words for where that was.
struct FoundKey {
  std::string text;
  std::string place;
};

void require_private_file(const Host& host, const std::string& path, const std::string& variable) {
  const FileStatus status = host.status(path, LastLink::kFollow);
  if (!status.exists())
    throw Failure(sformat("the credential `{}` is to come from `{}`, which does not exist", variable, path),
                  sformat("write `{}: KEY` into that file, and give it the mode 600", variable));
  if (status.is_regular && (status.mode & 0077U) != 0)
    throw Failure(sformat("`{}` holds a key, and its mode {:o} opens it to other users", path, status.mode),
                  "chmod go-rwx " + shell_word(path));
  if (status.is_regular && status.links > 1)
    throw Failure(sformat("`{}` holds a key, and has a second hard link, which no deny protects", path),
                  "remove the other link");
}

FoundKey key_from_file(const Context& context, const EffectivePolicy& effective, const CredentialUse& use) {
  const std::string& variable = use.credential->variable;
  const std::string& path = use.file.value();
  const std::string statement = use.credential->endpoints.span.place();
  if (path.empty())
    throw Failure(sformat("{} names a file of another system", statement), "put it in a `when` block");
  if (const std::string parameter = effective.bound().split(path).parameter; !parameter.empty())
    throw_missing_parameter(parameter, statement);
  const FileSystem files = context.files();
  const auto real = files.resolve(path);
  if (real && !real->links.empty() && replaceable_link(*real, possibly_writable(effective, files)) != nullptr)
    throw Failure(sformat("`{}` leads through a link that the command could point at other keys", path),
                  "name the file itself");
  require_private_file(context.host, path, variable);
  const Source source(path, context.host.read(path, ReadRule::kRegularFile).bytes);
  const std::string form = sformat("write a line `{}: KEY` for each key, with the key in quotes", variable);
  try {
    const Node top = read_yaml(source);
    const Node* entry = top.find(variable);
    if (entry == nullptr) throw Failure(sformat("`{}` has no key `{}`", path, variable), form);
    return {entry->kind == Node::Kind::kNumber ? entry->text : entry->string(), locate(entry->span)};
  } catch (const BadDocument& bad) {
    // The reader's own message could quote a key.
    throw Failure(sformat("{}: this is not a YAML map from names to keys, each named once",
                          bad.span.source != nullptr ? locate(bad.span) : path),
                  form);
  }
}

FoundKey key_from_variable(const std::string& variable, const Environment& caller) {
  const auto found = caller.find(variable);
  if (found == caller.end())
    throw Failure(sformat("the credential `{}` has no value, since that variable is not set", variable),
                  "set it for dshc, or name a file of keys with `from`");
  return {found->second, "the variable"};
}

/// Returns the key without the white space around it.
std::string validated_key(const FoundKey& found, const std::string& variable) {
  constexpr std::size_t kShortest = 8;
  constexpr std::size_t kLongest = 8192;
  constexpr std::string_view kSpace = " \t\r\n";
  std::string key = found.text.substr(0, found.text.find_last_not_of(kSpace) + 1);
  key.erase(0, key.find_first_not_of(kSpace));
  const auto refuse = [&](std::string_view fault) {
    throw Failure(sformat("the value of the credential `{}`, from {}, {}", variable, found.place, fault),
                  "give the whole key, and nothing else");
  };
  if (key.empty()) refuse("is empty");
  if (key.size() < kShortest)
    refuse(sformat("has fewer than {} characters, so it cannot be told from other text", kShortest));
  if (key.size() > kLongest) refuse(sformat("has more than {} characters", kLongest));
  if (std::ranges::any_of(key, [](unsigned char c) { return c < ' ' || c > '~'; }))
    refuse("has a character that no HTTP header can hold");
  return key;
}

}  // namespace

std::vector<runtime::HeldKey> read_keys(const Context& context, const EffectivePolicy& effective,
                                        const Environment& caller) {
  std::vector<runtime::HeldKey> keys;
  for (const CredentialUse& use : credential_uses(effective)) {
    const std::string& variable = use.credential->variable;
    if (effective.mode().unconfined) {
      throw Failure(sformat("mode `{}` is unconfined, so the credential `{}` cannot be kept from the command",
                            effective.mode().name, variable),
                    sformat("put {} in a `when mode` block for the confined modes",
                            use.credential->endpoints.span.place()));
    }
    if (const auto known = std::ranges::find(keys, variable, &runtime::HeldKey::variable);
        known != keys.end()) {
      add_once(known->origins, use.origin);
      continue;
    }
    const std::string key = validated_key(
        use.file ? key_from_file(context, effective, use) : key_from_variable(variable, caller), variable);
    keys.push_back(
        {variable, key, placeholder_for(key, [&] { return context.runtime->random_id(); }), {use.origin}});
    if (keys.back().placeholder == key)
      throw Failure(sformat("the value of the credential `{}` is not a key", variable), "give the whole key");
  }
  return keys;
}

void put_placeholders(Environment& variables, const std::vector<runtime::HeldKey>& keys) {
  for (const runtime::HeldKey& held : keys) {
    for (auto& [name, value] : variables) value = replaced(value, held.key, held.placeholder);
    variables[held.variable] = held.placeholder;
  }
}

void require_no_key_in(const std::vector<std::string>& arguments, const std::vector<runtime::HeldKey>& keys) {
  for (const runtime::HeldKey& held : keys) {
    if (std::ranges::none_of(
            arguments, [&](const std::string& each) { return each.find(held.key) != std::string::npos; }))
      continue;
    throw Failure(sformat("an argument holds the key of the credential `{}`", held.variable),
                  sformat("have a shell inside expand the variable, as in `sh -c '... ${}'`", held.variable));
  }
}

}  // namespace dshc::driver
