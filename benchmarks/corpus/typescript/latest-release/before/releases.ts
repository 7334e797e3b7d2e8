export function latestTag(fetchTags: () => Promise<string[]>): Promise<string> {
  return fetchTags().then((tags) => tags[0].trim());
}
