#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "common/document.h"

namespace cuquirks::cli {
namespace {

// CLI11 appends its checks to an option's type name, after a colon.
std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name(), name = type.substr(0, type.find(':'));
  return name == "INT" || name == "UINT" || name == "FLOAT" ? "N" : name;
}

TextLine option_entry(const CLI::Option& option) {
  std::string name = option.get_name();
  if (!option.get_positional() && option.get_items_expected_max() > 0)
    name += ' ' + value_name(option);
  const std::string usual = option.get_default_str();
  return labelled(
      name, option.get_description() + (usual.empty() ? "" : fmt::format(" (default: {})", usual)),
      2, 28);
}

TextLine unwrapped(const std::string& text, std::size_t indent = 0) {
  return {.text = text, .indent = indent, .is_verbatim = true};
}

Document command_help(const CLI::App& app) {
  std::string usage = "Usage: cuquirks " + app.get_name() + " [OPTIONS]";
  Passage arguments, options, examples;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option->get_group().empty()) continue;
    (option->get_positional() ? arguments : options).add(option_entry(*option));
    if (!option->get_positional()) continue;
    const std::string word =
        option->get_name() + (option->get_items_expected_max() > 1 ? "..." : "");
    usage += option->get_required() ? ' ' + word : " [" + word + ']';
  }
  for (const Command* command : Command::all()) {
    if (command->name != app.get_name()) continue;
    for (const Example& example : command->examples) {
      examples.add({fmt::format("{}:", example.purpose), 2});
      examples.add(unwrapped(fmt::format("cuquirks {} {}", command->name, example.arguments), 4));
    }
  }
  const auto titled = [](const char* title, Passage passage) {
    if (!passage.lines.empty()) passage.lines.insert(passage.lines.begin(), TextLine{title});
    return passage;
  };
  return {{Cell(app.get_description() + '.'), Passage{{unwrapped(usage)}},
           titled("Arguments:", arguments), titled("Options:", options),
           titled("Examples:", examples)}};
}

Document program_help(const CLI::App& app) {
  Passage commands;
  commands.add({"Commands:"});
  for (const Command* command : Command::all()) {
    if (command->examples.empty()) continue;
    commands.add(labelled(command->name, command->summary, 2, 11));
    commands.add(unwrapped(
        fmt::format("cuquirks {} {}", command->name, command->examples[0].arguments), 15));
  }
  return {{Cell(app.get_description()), Cell("Usage: cuquirks COMMAND [OPTIONS]"), commands,
           Cell("`cuquirks COMMAND --help` gives a command's options and more examples, and "
                "`cuquirks --version` gives the version.")}};
}

template <class Number>
CLI::Validator between(Number least, Number most, const char* kind) {
  return {[=](const std::string& text) {
            Number value{};
            return CLI::detail::lexical_cast(text, value) && value >= least && value <= most
                       ? ""
                       : fmt::format("give a {} from {} to {}, not '{}'", kind, least, most, text);
          },
          ""};
}

}  // namespace

std::string help_text(const CLI::App& app) {
  Document help = app.get_parent() == nullptr ? program_help(app) : command_help(app);
  help.blocks.emplace_back(Cell(app.get_footer()));
  return help.text({.width = std::clamp<std::size_t>(os::terminal().width, 60, 100)});
}

std::string plain_complaint(const CLI::ParseError& error) {
  std::string text = error.what();
  const auto reword = [&](std::string_view from, std::string_view to) {
    if (const std::size_t at = text.find(from); at != std::string::npos)
      text.replace(at, from.size(), to);
  };
  if (dynamic_cast<const CLI::ArgumentMismatch*>(&error) != nullptr && text.starts_with("--")) {
    const std::string option = text.substr(0, text.find(':'));
    if (text.find("At Most") != std::string::npos) return option + " may be given only once";
    if (text.ends_with("missing")) return option + " needs a value";
  } else if (dynamic_cast<const CLI::ConversionError*>(&error) != nullptr) {
    reword("Could not convert: ", "");
    reword(" = ", " cannot take the value ");
  } else if (dynamic_cast<const CLI::ExcludesError*>(&error) != nullptr) {
    reword(" excludes ", " cannot be used together with ");
  }
  return text;
}

CLI::Validator whole_number_between(long least, long most) {
  return between(least, most, "whole number");
}

CLI::Validator number_between(double least, double most) { return between(least, most, "number"); }

}  // namespace cuquirks::cli
