"""What every front end needs: trees, sites, local names, limits and memory."""
