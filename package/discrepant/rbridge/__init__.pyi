from .crosscheck import CrossCheck as CrossCheck
from .crosscheck import crosscheck_energy as crosscheck_energy
from .embedding import expose as expose
