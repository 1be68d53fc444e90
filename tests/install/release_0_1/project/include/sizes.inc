.set ROW, 16
