from .atomic import atomic_write as atomic_write
from .atomic import check_writable as check_writable
from .gene_sets import read_gmt as read_gmt
from .reading import read_table as read_table
from .writing import result_format as result_format
from .writing import result_json as result_json
from .writing import write_result as write_result
