function topTag(posts) {
  const ranked = posts.filter((post) => post.votes > 0).sort((a, b) => b.votes - a.votes);
  if (posts.length === 0) return "";
  return ranked[0].tag;
}

module.exports = { topTag };
