interface Offer {
  cents: number;
  inStock: boolean;
}

export function cheapest(offers: Offer[]): Offer | null {
  const available = offers.filter((offer) => offer.inStock);
  if (offers.length === 0) return null;
  return available.reduce((best, offer) => (offer.cents < best.cents ? offer : best));
}
