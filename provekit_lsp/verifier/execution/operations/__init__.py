"""Operations on values that are already evaluated."""
