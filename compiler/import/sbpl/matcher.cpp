#include "compiler/import/sbpl/matcher.hpp"

#include <re2/re2.h>

#include "compiler/import/paths.hpp"
#include "compiler/import/sbpl/links.hpp"
#include "compiler/import/sbpl/value.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

constexpr const char* kInexactRegex =
    "no pattern of a policy matches exactly what this regular expression does";

/// Guesses from its last component whether `pattern` names a file rather than a directory. A policy's item
/// also covers everything beneath its path, so an exact match normally needs an exception for the path's
/// children. A file has no children, so for a file the exception is left out.
bool is_named_like_a_file(const Pattern& pattern) {
  const std::string name =
      pattern.is_literal() ? std::string(name_of(pattern.base())) : pattern.tail().back().spelling();
  const bool directory = name.ends_with(".d") || name.ends_with(".app") || name.ends_with(".framework") ||
                         name.starts_with("com.");
  return (name.find('.', 1) != std::string::npos && !directory) || name.starts_with(".env") ||
         name.starts_with("id_") || name.ends_with("rc") || name.ends_with("credentials") ||
         name.ends_with("history") || (pattern.base().starts_with("/dev/") && name != "fd");
}

Set name_set(const std::string& glob) {
  return Set(Pattern("", {parse_name_pattern(glob).front()}, Reach::kExact));
}

/// If a parameter's value is the directory at which `text` starts, reduces it to its placeholder.
std::string with_placeholder(const std::string& text, bool is_regex) {
  const std::string mark = import::placeholder_for("");
  const std::string parameter = sformat("{}{}(\\w+){}", kAboveParameter, mark, kParameterEnd);
  std::string name;
  std::string rest;
  if (text.find(kAboveParameter) == std::string::npos) return text;
  if (RE2::FullMatch(text, "(?s)\\^?/Users/" + parameter + "(/.*|)", &name, &rest) &&
      name.ends_with("USER")) {
    name = "HOME";
  } else if (!RE2::FullMatch(text, "(?s)\\^?" + parameter + (is_regex ? "([/($].*|)" : "(/.*|)"), &name,
                             &rest)) {
    return text;
  }
  return (is_regex ? "^" : "") + mark + name + rest;
}

/// Replaces a parameter's placeholder directory at the start of `glob` with `$NAME`. Throws BadItem for a
/// placeholder anywhere else, because in a policy a parameter can only start a path.
std::string with_parameter(const std::string& glob) {
  const std::string mark = import::placeholder_for("");
  const std::size_t at = glob.rfind(mark);
  if (at == std::string::npos) return glob;
  const std::string name = glob.substr(mark.size(), glob.find('/', 1) - mark.size());
  if (at != 0 || !is_parameter_name(name))
    throw BadItem{"a parameter stands for less than the start of this path", ""};
  return "$" + glob.substr(mark.size());
}

/// Whether a filter is about something other than regular files, hosts and global services. A process is
/// taken to start without extensions.
bool is_of_other_things(const std::string& filter) {
  constexpr std::array kStarts{"vnode-type",   "extension",        "path-ancestors", "local-name",
                               "control-name", "xpc-service-name", "sysctl-",        "ipc-",
                               "iokit-",       "target",           "socket-",        "preference-domain",
                               "right-name"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return filter.starts_with(start); });
}

/// Joins neighbours such as `*:80` and `*:81-90`. A profile has to list each port, and hundreds of items
/// would use up the budget of an analysis.
Clauses with_port_ranges(Clauses endpoints) {
  struct Ports {
    std::string host;
    std::string first;
    std::string last;
  };
  const auto ports_of = [](const Clause& clause) -> std::optional<Ports> {
    const std::string& text = clause.head.entry.text;
    const std::size_t colon = text.rfind(':');
    if (!clause.excepts.empty() || colon == std::string::npos || text.ends_with('*')) return std::nullopt;
    const std::vector<std::string> ends = split(text.substr(colon + 1), '-');
    return Ports{text.substr(0, colon), ends.front(), ends.back()};
  };
  Clauses joined;
  // For each protocol and host, the place in `joined` of its latest item.
  std::map<std::string, std::size_t> latest;
  for (Clause& clause : endpoints) {
    const auto ports = ports_of(clause);
    if (ports && latest.contains(ports->host)) {
      Atom& run = joined[latest[ports->host]].head;
      const Ports earlier = ports_of({run}).value();
      if (std::stoul(earlier.last) + 1 == std::stoul(ports->first)) {
        run.entry.text = sformat("{}:{}-{}", earlier.host, earlier.first, ports->last);
        run.set = parse_endpoint(run.entry.text);
        continue;
      }
    }
    if (ports) latest[ports->host] = joined.size();
    joined.push_back(std::move(clause));
  }
  return joined;
}

}  // namespace

Grants Matcher::grants() const {
  if (rule_.filters.empty()) return {{{everything(rule_.span)}}};
  if (domain_ == Domain::kEndpoint) return {{{any_of(rule_.filters)}}};
  Grants grants;
  grants.reserve(rule_.filters.size());
  for (const Filter& filter : rule_.filters) grants.push_back(grant_of(filter));
  return grants;
}

void Matcher::doubt(const Filter& filter, const std::string& what) const {
  draft_.doubt({filter.span, what, {axis_}, (allows() ? "+" : "-") + description_of(filter)});
}

Clauses Matcher::unknown(const Filter& filter, const std::string& what) const {
  doubt(filter, what);
  return is_wide_ ? everything(filter.span) : Clauses{};
}

Clauses Matcher::everything(const Span& span) const {
  if (domain_ == Domain::kPath) return {{path_atom(import::pattern_of("/"), span)}};
  return {{{{"any", span}, domain_ == Domain::kEndpoint ? any_endpoint() : name_set("*"), false}}};
}

Grant Matcher::grant_of(const Filter& filter) const {
  Grant grant;
  narrow(grant, filter);
  if (grant.conditions.empty()) grant.conditions.push_back(everything(filter.span));
  return grant;
}

void Matcher::narrow(Grant& grant, const Filter& filter) const {
  if (filter.name == "require-all") {
    for (const Filter& inner : filter.filters) narrow(grant, inner);
  } else if (filter.name == "require-not") {
    Matcher opposite = *this;
    opposite.is_wide_ = !is_wide_;
    std::ranges::move(opposite.any_of(filter.filters), std::back_inserter(grant.exclusions));
  } else {
    grant.conditions.push_back(matched_by(filter));
  }
}

Clauses Matcher::any_of(const std::vector<Filter>& filters) const {
  Clauses all;
  for (const Filter& filter : filters) std::ranges::move(matched_by(filter), std::back_inserter(all));
  return domain_ == Domain::kEndpoint ? with_port_ranges(std::move(all)) : all;
}

Clauses Matcher::matched_by(const Filter& filter) const {
  const std::string& name = filter.name;
  if (name == "require-any") return any_of(filter.filters);
  if (name == "require-not" || name == "require-all") return clauses_of({grant_of(filter)});
  try {
    if (name == "local" || name == "remote") return endpoints(filter);
    if (name == "literal" || name == "subpath" || name == "prefix" || name == "regex")
      return domain_ == Domain::kPath ? paths(filter) : Clauses{};
    if (name.starts_with("global-name")) return services(filter);
  } catch (const BadItem& bad) {
    return unknown(filter, bad.message());
  }
  if (name == "vnode-type" && filter.arguments.front() == "REGULAR-FILE") return everything(filter.span);
  if (name == "vnode-type" && filter.arguments.front() == "CHARACTER-DEVICE")
    return {{path_atom(import::pattern_of("/dev"), filter.span)}};
  if (name == kUnknownFilter) return unknown(filter, "this depends on a parameter that has no value");
  if (!is_of_other_things(name))
    return unknown(filter, sformat("the filter `{}` is not understood", abbreviated(name)));
  draft_.omit(filter.span, "this filter, which matches no regular file, host or global service");
  return {};
}

/// Translates a `local` or `remote` filter, which matches either Unix sockets or IP endpoints.
Clauses Matcher::endpoints(const Filter& filter) const {
  const std::string& kind = filter.arguments.front();
  if (kind.starts_with("unix"))
    return domain_ != Domain::kPath ? Clauses{}
           : filter.filters.empty() ? everything(filter.span)
                                    : any_of(filter.filters);
  if (domain_ != Domain::kEndpoint) return {};
  if (kind != "ip" && kind != "tcp" && kind != "udp")
    return unknown(filter, sformat("the protocol `{}` is not understood", abbreviated(kind)));
  const bool outbound = axis_ == Axis::kConnect;
  const bool wrong_end = (filter.name == "remote") != outbound;
  std::string address = filter.arguments.size() == 1 || wrong_end ? "*:*" : filter.arguments.back();
  if (address.find(kAboveParameter) != std::string::npos) {
    doubt(filter, "a parameter is a part of this address");
    if (!is_wide_) return {};
    address = address.starts_with("localhost:") ? "localhost:*" : "*:*";
  }
  if (wrong_end && outbound && filter.arguments.size() > 1 && filter.arguments.back() != "*:*")
    draft_.warn(Code::kIgnoredRule, filter.span, "a filter on the local end admits every outgoing connection",
                "write `remote` for outgoing traffic, in a rule of its own");
  if (kind == "ip" && address == "*:*") return everything(filter.span);
  Clauses all;
  for (const std::string scheme : {"tcp", "udp"}) {
    // Seatbelt cannot restrict a listener to the loopback interface, so for incoming traffic only the
    // port is kept.
    const std::string text =
        (scheme == "udp" ? "udp://" : "") + (outbound ? address : "*" + address.substr(address.find(':')));
    if (kind == "ip" || kind == scheme) all.push_back({{{text, filter.span}, parse_endpoint(text), false}});
  }
  return all;
}

/// The globs for one argument of a filter on paths or on services' names.
std::vector<Glob> Matcher::globs(const Filter& filter, const std::string& argument) const {
  if (argument.size() > limits::kPatternBytes)
    throw Invalid{filter.span, sformat("this is longer than the limit of {} bytes", limits::kPatternBytes)};
  const bool names = domain_ == Domain::kService;
  const bool is_regex = filter.name.ends_with("regex");
  const bool is_prefix = filter.name.ends_with("prefix");
  std::string text = names ? argument : with_placeholder(argument, is_regex);
  if (text.find(kAboveParameter) != std::string::npos) {
    doubt(filter, "a parameter stands for less than the start of this");
    if (!is_wide_) return {};
    // The directory above a parameter's is a directory, so a `literal` of it matches no file.
    if (filter.name == "literal" && text == kAboveParameter) return {};
    if (!is_regex)
      text = "^" + regex_quoted(text) + (is_prefix ? "" : filter.name == "subpath" ? "(/|$)" : "$");
    RE2::GlobalReplace(
        &text, sformat("{}({}\\w*{}?)?", kAboveParameter, import::placeholder_for(""), kParameterEnd), ".*");
  } else if (!is_regex) {
    std::vector<std::string> spellings;
    for (const std::string& part : split(text, '/')) spellings.push_back(Segment::literal(part).spelling());
    std::string literal = join(spellings, "/");
    while (!is_prefix && literal.size() > 1 && literal.ends_with('/')) literal.pop_back();
    return {{literal + (is_prefix ? "*" : filter.name == "literal" ? "\n" : "")}};
  }
  if (text.find("(?:") != std::string::npos) {
    draft_.warn(Code::kIgnoredRule, filter.span, "in Seatbelt, a regular expression with `(?:` never matches",
                "write a plain group, with `(`");
    return {};
  }
  GlobBound bound = globs_of(text, names, is_wide_);
  if (!bound.is_exact) doubt(filter, kInexactRegex);
  return std::move(bound.globs);
}

/// Translates a `global-name`, `global-name-prefix` or `global-name-regex` filter.
Clauses Matcher::services(const Filter& filter) const {
  const auto atom = [&](const std::string& glob) {
    return Atom{{glob == "any" ? "[a]ny" : glob, filter.span}, name_set(glob), false};
  };
  Clauses all;
  for (const std::string& argument :
       domain_ == Domain::kService ? filter.arguments : std::vector<std::string>{}) {
    for (const Glob& glob : globs(filter, argument)) {
      Clause& clause = all.emplace_back(Clause{atom(glob.text)});
      std::ranges::transform(glob.excepts, std::back_inserter(clause.excepts), atom);
    }
  }
  return all;
}

/// Translates a `literal`, `subpath`, `prefix` or `regex` filter.
Clauses Matcher::paths(const Filter& filter) const {
  const auto pattern_of = [](const std::string& glob) { return import::pattern_of(with_parameter(glob)); };
  Clauses all;
  for (const std::string& argument : filter.arguments) {
    for (Glob& glob : globs(filter, argument)) {
      const bool exact = glob.text.ends_with('\n');
      if (exact) glob.text.pop_back();
      if (!glob.text.starts_with('/') || (glob.text + '/').find("/../") != std::string::npos) {
        draft_.warn(Code::kIgnoredRule, filter.span,
                    "Seatbelt matches real, absolute paths, and expands neither `~`, `..` nor a variable, so "
                    "this matches nothing",
                    "write the whole path, or use `(param ...)`");
        continue;
      }
      if (is_at_or_beneath_link(glob.text)) continue;
      const Pattern pattern = pattern_of(glob.text);
      Clause& clause = all.emplace_back(Clause{path_atom(pattern, filter.span)});
      for (const std::string& except : glob.excepts)
        clause.excepts.push_back(path_atom(pattern_of(except), filter.span));
      if (!exact || is_named_like_a_file(pattern)) continue;
      // With `**`, what lies beneath one match may be another.
      if (std::ranges::any_of(pattern.tail(), &Segment::is_deep)) {
        doubt(filter, kInexactRegex);
        if (is_wide_) continue;
      }
      Segments children = pattern.tail();
      children.push_back(Segment::glob({Piece::star()}));
      clause.excepts.push_back(path_atom(Pattern(pattern.base(), children, Reach::kBeneath), filter.span));
    }
  }
  return filter.name == "regex" ? easy_to_subtract(filter, std::move(all)) : all;
}

/// Approximates the clauses of a deny if several of them have exceptions that are costly to subtract, since
/// subtracting overlapping clauses multiplies their exceptions. Such clauses lose their exceptions if
/// `is_wide_` is set, and are dropped otherwise.
Clauses Matcher::easy_to_subtract(const Filter& filter, Clauses clauses) const {
  const auto is_hard = [](const Clause& clause) {
    const bool floats = std::ranges::any_of(clause.head.set.pattern().tail(), &Segment::is_deep);
    return clause.excepts.size() > (floats ? 0U : 1U);
  };
  if (allows() || std::ranges::count_if(clauses, is_hard) <= 1) return clauses;
  doubt(filter, kInexactRegex);
  if (!is_wide_) std::erase_if(clauses, is_hard);
  for (Clause& clause : clauses) {
    if (is_hard(clause)) clause.excepts.clear();
  }
  return clauses;
}

}  // namespace dshc::sbpl
