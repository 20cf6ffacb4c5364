/** A description from the source as Markdown. Quoted values, `${NAME}` and words with markup in them become code. */
export function prose(text) {
  const code = /`[^`]*`|\{".*\}|"[^"]*"|\$\{\w+\}|\bsettings\.\w+|\w*<\w+>(?:\.?[\w<>])*|(?<![\w-])--[a-z-]+/g;
  return text.replace(code, (found) => (found.startsWith("`") ? found : `\`${found}\``));
}

export function codeList(names) {
  return names.map((name) => `\`${name}\``).join(", ");
}
