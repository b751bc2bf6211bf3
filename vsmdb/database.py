"""The handle on a store."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from vsmdb.count.kind import SpaceKind
from vsmdb.count.kinds import DEFAULT_SPACES, record_of, spaces_of
from vsmdb.errors import DamagedStoreError, SettingError, StoreError, require_choice, require_number
from vsmdb.query.concordance import Line, concordance
from vsmdb.query.phrases import Phrase, best_phrases
from vsmdb.query.readers import Readers
from vsmdb.runtime.budget import DEFAULT_MEMORY, Budget
from vsmdb.runtime.memo import Memo
from vsmdb.spaces.pair_space import PairSpace
from vsmdb.spaces.space import Space, space_of_version
from vsmdb.storage.commit import Commit, create_store, writing
from vsmdb.storage.engine import Engine
from vsmdb.storage.folder import Folder, as_path
from vsmdb.storage.manifest import Manifest
from vsmdb.storage.snapshot import Snapshot
from vsmdb.storage.version import Version
from vsmdb.text.analyzer import Analyzer
from vsmdb.write.draft import Draft
from vsmdb.write.results import Change, Fitted

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from vsmdb.catalog.session import SqlSession

Result = TypeVar("Result")
PathName = str | PathLike[str]
Spaces = Mapping[str, SpaceKind] | Iterable[str]

DEFAULT_WAIT = 30.0


def create(
    path: PathName,
    *,
    spaces: Spaces | None = None,
    analyzer: Analyzer | None = None,
    memory: str | int = DEFAULT_MEMORY,
    threads: int | None = None,
    wait: float = DEFAULT_WAIT,
) -> "Database":
    """Make an empty store at a path that does not exist. `spaces` maps names to settings, or lists default spaces."""
    from vsmdb.catalog.script import write_script

    if not isinstance(spaces, Mapping):
        spaces = dict.fromkeys(DEFAULT_SPACES if spaces is None else [spaces] if isinstance(spaces, str) else spaces)
    if not isinstance(analyzer, Analyzer | None):
        raise SettingError(f"analyzer must be a vsmdb.Analyzer; got {analyzer!r}")
    manifest = Manifest(
        0, asdict(analyzer or Analyzer()), {name: record_of(name, kind) for name, kind in spaces.items()}
    )
    Budget.of(memory, threads).require("writing", 0)
    require_number("wait", wait, 0, 1e9)
    folder = create_store(as_path(path), manifest)
    write_script(folder, manifest)
    return open(folder.root, memory=memory, threads=threads, wait=wait)


def open(
    path: PathName, *, memory: str | int = DEFAULT_MEMORY, threads: int | None = None, wait: float = DEFAULT_WAIT
) -> "Database":
    """Open an existing store.

    memory: a bound on the private memory of the process; work beyond it goes to the store's disk.
    threads: at most this many; by default one a core, up to 8.
    wait: the seconds for which a write waits for another writer.
    """
    require_number("wait", wait, 0, 1e9)
    return Database(Folder(as_path(path).resolve()), Budget.of(memory, threads), wait)


class Database:
    """Reads one version until its own next write or `refresh()`. Each write is atomic. Threads may share it."""

    def __init__(self, folder: Folder, budget: Budget, wait: float) -> None:
        self.path = folder.root
        self._wait = wait
        self._engine = Engine(folder, budget)
        self._moving = threading.Lock()
        self._memo = Memo()
        version = Version(Snapshot.latest(folder), self._engine, budget)
        budget.require("querying", version.manifest.next_word)
        try:
            spaces_of(version.manifest)
            Analyzer(**version.manifest.analyzer)
        except (SettingError, TypeError) as error:
            raise DamagedStoreError(f"{folder.root} has a setting that this vsmdb does not know: {error}") from None
        self._readers: Readers | None = Readers(version)

    @property
    def words(self) -> Space:
        return self["words"]

    @property
    def pairs(self) -> PairSpace:
        return cast(PairSpace, self["pairs"])

    @property
    def spaces(self) -> list[str]:
        return list(self._current().version.manifest.spaces)

    @property
    def tokens(self) -> int:
        return self._current().version.manifest.tokens

    @property
    def analyzer(self) -> Analyzer:
        return Analyzer(**self._current().version.manifest.analyzer)

    def __getitem__(self, name: str) -> Space:
        """A space by name; "words.T" is the transpose of "words"."""
        if isinstance(name, str) and name.endswith(".T"):
            return self[name[:-2]].T
        return space_of_version(self._current, name)

    def add(self, documents: Any, *, text_column: str = "text", id_column: str | None = None) -> Change:
        """Add strings, mappings with a text, an optional id and metadata, or the rows of a table of those.

        A known id replaces its document. The input is read once, in bounded batches.
        """
        from vsmdb.text.documents import Columns, from_objects
        from vsmdb.write.update import update

        return self._write(lambda draft: update(draft, from_objects(documents, Columns(text_column, id_column)), []))

    def add_files(
        self,
        *paths: PathName | Iterable[PathName],
        lines: bool = False,
        format: str | None = None,
        encoding: str = "utf-8",
        text_column: str = "text",
        id_column: str | None = None,
        if_changed: str = "error",
    ) -> Change:
        """Add files, folders, patterns or "-" (standard input). A text file is one document, or one a line.

        `lines` chooses which. `format`, such as "csv" or "jsonl.gz", stands in for the end of each file's name.
        A file whose name gave ids to its documents adds nothing again while it is unchanged. Once it has changed,
        `if_changed` must say "replace" or "append".
        """
        from vsmdb.text.documents import Columns
        from vsmdb.text.files import find_files
        from vsmdb.text.source import ReadOptions
        from vsmdb.write.editions import IF_CHANGED, add_files

        require_choice("if_changed", if_changed, IF_CHANGED)
        options, found = ReadOptions(lines, encoding, Columns(text_column, id_column), format), find_files(paths)
        return self._write(lambda draft: add_files(draft, found, options, if_changed))

    def delete(self, ids: Any = None, *, where: str | None = None) -> Change:
        """Delete documents by id, or those that meet an SQL condition on the columns of `documents`."""
        from vsmdb.query.selection import docs_where, docs_with_ids
        from vsmdb.spaces.bulk import column
        from vsmdb.write.update import update

        if (ids is None) == (where is None):
            raise SettingError("delete takes either ids or where")
        if where is not None:
            return self._write(lambda draft: update(draft, [], [docs_where(draft.version, where)]))
        ids = [ids] if isinstance(ids, str | bytes | Integral) else column(ids)
        return self._write(lambda draft: update(draft, [], [docs_with_ids(draft.version, ids)]))

    def fit(self, space: str | None = None, *, cold: bool = False, **settings: Any) -> list[Fitted]:
        """Fit one space or all, starting from the previous factors unless `cold`.

        `settings`, such as `dim` or `subwords`, are stored for later fits too.
        """
        from vsmdb.write.fit import fit_spaces

        return self._write(lambda draft: fit_spaces(draft, space, settings, cold=cold))

    def compact(self) -> None:
        """Merge everything. Once no older reader is open, no file holds what was deleted."""
        from vsmdb.write.fold import compact_fits
        from vsmdb.write.merge import merge_from

        def work(draft: Draft) -> None:
            merge_from(draft, 0)
            compact_fits(draft)

        self._write(work)

    def add_space(self, name: str, settings: SpaceKind | None = None) -> None:
        """Count a new space from the stored tokens."""
        from vsmdb.write.spaces import add_space

        self._write(lambda draft: add_space(draft, name, record_of(name, settings)))

    def drop_space(self, name: str) -> None:
        from vsmdb.write.spaces import drop_space

        self._write(lambda draft: drop_space(draft, name))

    def configure(self, space: str, **settings: Any) -> None:
        """Change a space's settings. New weights need no recount, but discard the fitted vectors."""
        from vsmdb.write.spaces import configure_space

        self._write(lambda draft: configure_space(draft, space, settings))

    def concordance(
        self,
        query: Any,
        k: int | None = 20,
        *,
        near: str | None = None,
        distance: int = 5,
        pattern: str | None = None,
        width: int = 40,
        where: str | None = None,
    ) -> list[Line]:
        """The first lines that show a word, a phrase, a pair or a pattern, with `width` characters on either side.

        A word or phrase can be asked for within `distance` tokens of another, `near`; a pair, as joined by `pattern`.
        `where` is an SQL condition on the documents.
        """
        return concordance(self._current(), query, k, near, distance, pattern, width, where)

    def phrases(
        self, k: int | None = 100, *, measure: str = "log_likelihood", min_count: int = 5, stop_words: bool = False
    ) -> list[Phrase]:
        """Pairs of words that behave as one term, best first by "log_likelihood" or "npmi". One pass over the tokens.

        Pairs that hold a stop word are left out unless `stop_words`. `Analyzer(terms=...)` takes the phrases.
        """
        return best_phrases(self._current().version, k, measure, min_count, stop_words)

    def sql(self, query: str, parameters: Any = None) -> "DuckDBPyRelation":
        """Run SQL over the views and macros. The relation reads this version, whenever it is fetched."""
        return self._session().sql(self._current(), query, parameters)

    def register(self, name: str, table: Any) -> None:
        """Let SQL read an Arrow, pandas or Polars table under a name."""
        self._session().register(name, table)

    def info(self) -> dict[str, Any]:
        """Sizes, settings, and how far the data have drifted from each fit."""
        from vsmdb.query.info import describe

        return describe(self._current())

    def check(self) -> list[str]:
        """Everything that is wrong with the store's files and counts; nothing if it is sound."""
        from vsmdb.query.check import find_problems

        return find_problems(self._current().version)

    def refresh(self) -> None:
        """Move to the newest version."""
        self._move_on(self._current().version)

    def close(self) -> None:
        with self._moving:
            readers, self._readers = self._readers, None
        if readers is not None:
            readers.close()
            readers.version.snapshot.release()
        self._memo = Memo()
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<vsmdb store {self.path}>"

    def _current(self) -> Readers:
        if (readers := self._readers) is None:
            raise StoreError(f"the handle on {self.path} is closed")
        return readers

    def _session(self) -> "SqlSession":
        from vsmdb.catalog.session import SqlSession

        return self._memo.get("session", lambda: SqlSession(self._engine))

    def _move_on(self, nearest: Version) -> None:
        """Read the newest version, reusing what `nearest` has loaded."""
        with self._moving:
            latest = nearest.latest()
            if latest.manifest != self._current().version.manifest:
                self._readers = Readers(latest)

    def _write(self, work: Callable[[Draft], Result]) -> Result:
        with writing(self._current().version.folder, self._wait) as commit:
            # In a function of its own, so that the old version is let go before the clean-up.
            return self._commit(commit, work)

    def _commit(self, commit: Commit, work: Callable[[Draft], Result]) -> Result:
        from vsmdb.catalog.script import write_script

        draft = Draft(commit, self._current().version.latest())
        draft.version.budget.require("writing", draft.manifest.next_word)
        result = work(draft)
        try:
            draft.publish()
        finally:  # a failure can come after the commit
            self._move_on(draft.version)
        write_script(commit.folder, self._current().version.manifest)
        return result
