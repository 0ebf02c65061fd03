from fastsparse._arrays import Indices

class Factor:
    def renumber(self, kept: Indices) -> None: ...
