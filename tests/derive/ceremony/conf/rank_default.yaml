candidates: 200
variants:
  hybrid:
    - sum
    - - [product, 1.0, [normalize, [max, [[similarity], [text_match]]]]]
      - [product, 1.0, [normalize, [score, importance]]]
      - [product, 1.0, [decay, [age_hours, last_accessed], {midpoint: 24, exponent: 1}]]
  vector: [sum, [[normalize, [similarity]], [normalize, [score, importance]]]]
  text: [sum, [[normalize, [text_match]], [normalize, [score, importance]]]]
  recent: [decay, [age_hours, occurred_at], {midpoint: 24, exponent: 1}]
