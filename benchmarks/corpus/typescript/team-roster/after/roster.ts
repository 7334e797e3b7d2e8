type Player = { name: string; team: string };

export function byTeam(players: Player[]): Map<string, string[]> {
  const teams = new Map<string, string[]>();
  for (const player of players) {
    const names = teams.get(player.team) ?? [];
    names.push(player.name);
    teams.set(player.team, names);
  }
  return teams;
}
