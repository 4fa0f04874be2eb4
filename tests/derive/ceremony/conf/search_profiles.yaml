profiles: {pg_default: {backend: pg}}
