def refuse_count_extras(*a):
    pass


def refuse_crosstab_totals(*a):
    pass
