export function occurrences(text: string, word: string): number {
  if (word === "") return 0;
  let count = 0;
  let at = text.indexOf(word);
  while (at !== -1) {
    count += 1;
    at = text.indexOf(word, at + word.length);
  }
  return count;
}
