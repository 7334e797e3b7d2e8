export function latestTag(fetchTags: () => Promise<string[]>): Promise<string> {
  return fetchTags().then((tags) => (tags.length > 0 ? tags[0].trim() : ""));
}
