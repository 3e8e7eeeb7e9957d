#include "tests/compat/fields.hpp"

#include <algorithm>
#include <set>
#include <sstream>

namespace test::compat {
namespace {

/// For each path, such as `.rules[].line`, the types that occur there, and the values if those must stay.
using Fields = std::map<std::string, std::set<std::string>>;

std::string type_of(const json& value) { return value.is_number_integer() ? "integer" : value.type_name(); }

void collect(const json& value, const std::string& path, const std::string& name, const Words& same,
             Fields& fields) {
  const bool must_stay = value.is_primitive() && std::ranges::count(same, name) != 0;
  fields[path].insert(must_stay ? value.dump() : type_of(value));
  if (value.is_array()) {
    for (const json& element : value) collect(element, path + "[]", name, same, fields);
  } else if (value.is_object()) {
    // The conditions of a Windows manifest are expressions. How they nest is free, so all depths share a
    // path.
    const std::string parent = path.starts_with(".conditions.") ? ".conditions.*" : path;
    for (const auto& [key, inner] : value.items()) collect(inner, parent + "." + key, key, same, fields);
  }
}

Fields fields_of(const json& documents, const Words& same) {
  Fields fields;
  for (const json& document : documents) {
    // Each kind of audit event has fields of its own, which another kind must not stand in for.
    const std::string kind = document.contains("event") ? document.at("event").dump() : "";
    collect(document, kind, "", same, fields);
  }
  return fields;
}

std::string listed(const std::set<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " or ") + word;
  return text;
}

}  // namespace

json documents_in(const std::string& text) {
  json documents = json::array();
  std::istringstream stream(text);
  while (!(stream >> std::ws).eof()) {
    json document;
    stream >> document;
    documents.push_back(std::move(document));
  }
  return documents;
}

Words lost_fields(const json& frozen, const json& today, const Words& same) {
  const Fields present = fields_of(today, same);
  Words lost;
  for (const auto& [path, kinds] : fields_of(frozen, same)) {
    const auto found = present.find(path);
    for (const std::string& kind : kinds) {
      if (found != present.end() && (kind == "null" || found->second.contains(kind))) continue;
      lost.push_back((path.empty() ? "the document" : path) + " was " + kind + ", and is " +
                     (found == present.end() ? "missing" : listed(found->second)));
    }
  }
  return lost;
}

}  // namespace test::compat
