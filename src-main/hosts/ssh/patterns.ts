// A loop and not a regular expression, which a pattern with many stars could keep busy for ever.
function matchesWildcards(pattern: string, text: string): boolean {
  let [inPattern, inText, star, afterStar] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (pattern[inPattern] === '*') [star, afterStar] = [inPattern++, inText];
    else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText])
      [inPattern, inText] = [inPattern + 1, inText + 1];
    else if (star >= 0) [inPattern, inText] = [star + 1, ++afterStar];
    else return false;
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

/** OpenSSH's pattern lists: `*` and `?` are wildcards, and one match of a `!` pattern outweighs all others. */
export function matchesPatterns(patterns: readonly string[], text: string): boolean {
  const matching = patterns.filter((pattern) =>
    matchesWildcards(pattern.replace(/^!/, '').toLowerCase(), text.toLowerCase()),
  );
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}
