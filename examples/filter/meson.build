project('filter', 'c')

executable('main', 'main.c', link_with: static_library('filter', 'filter.c'))
