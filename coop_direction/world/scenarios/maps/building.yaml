# A made-up floor of 17 by 9 m: five rooms, doors 0.9 m wide, a pillar and some furniture.
image: building.png
mode: trinary
resolution: 0.05
origin: [-0.2, -0.2, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
