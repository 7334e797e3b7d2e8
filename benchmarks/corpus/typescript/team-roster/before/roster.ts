type Player = { name: string; team: string };

export function byTeam(players: Player[]): Map<string, string[]> {
  const teams = new Map<string, string[]>();
  for (const player of players) {
    teams.get(player.team)!.push(player.name);
  }
  return teams;
}
