"""What docs/examples/shop.py prints on an empty server."""

SHOP_OUTPUT = """\
by phone: 1001
in 서울: 1001 1002
1001 has spent 45000
1002 has spent 4500
1001 has spent 63000
1002 refused: stock::녹차 is 5, and cannot go below 0
newest first: 18000 45000
mail to: minji@example.com
"""
