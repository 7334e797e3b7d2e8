def tile(board: list[list[str]], row: int, column: int) -> str:
    if 0 <= row < len(board) and 0 <= column < len(board[row]):
        return board[row][column]
    return "wall"
