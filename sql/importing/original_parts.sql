select w.id, c.package_name || '@' || c.package_version, c.files
from workspace w left join workspace_catalog c on c.workspace = w.id order by 1
