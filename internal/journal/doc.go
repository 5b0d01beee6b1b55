// Package journal owns the store from which changes are recovered and undone, and checkpoints
// restored. It never touches the workspace: content is handed to it, and read back from it.
//
// A file that is in place never changes, so readers need no lock. Whoever calls a method that
// writes must hold the checkout's write lock.
//
// # The folder
//
// A workspace's journal is journal/KEY in the state folder. KEY is the first 24 hex digits of the SHA-256
// of the root's absolute, link-free path. Folders have mode 0700 and files 0600. Content is not encrypted.
//
//   - format: "paddock journal 1", then the root's path.
//   - changes/TIME-ID: a change. TIME is 19 digits of nanoseconds since 1970.
//   - draft, pending, reverting: the change under way, being prepared, made or rolled back. A draft that
//     was cut short is dropped, as nothing was done for it.
//   - checkpoints/TIME-KEY: a checkpoint. KEY is that of its name.
//   - packs/NAME: "paddock pack 1", then the bytes of files; or a list. Checkpoints share them, and one is
//     removed with the last checkpoint that names it.
//   - set-aside/ID/: plain copies of quarantined files, which no tool can bring back. A link is kept as
//     NAME.link, holding its target.
//   - tally: the size in use and the newest time. It is counted anew if lost.
//   - runs/ID, runs/ID.lock: a job whose quarantine is not done: "paddock run 1", then the denied and
//     protected paths from before it, each ended by a NUL, then one more NUL. Its process holds the lock,
//     and touches the record twice a second.
//   - local, missing: an empty file if the workspace was last seen on this volume; the times, in seconds
//     since 1970, of the looks that have missed it. See package statedir.
//
// A record that cannot be read is never rewritten or deleted. If it is format, pending or reverting, no
// change can be made. Any other only cannot be undone or restored.
//
// # Format 1
//
// A change or checkpoint starts with the line "paddock change 1" or "paddock checkpoint 1". Blocks follow,
// each led by its length and its CRC-32 as little-endian 32-bit numbers. In a block, a number is a zig-zag
// varint, a text is its length and bytes, and a list is its length and items.
//
//   - State: kind (0 absent, 1 file, 2 folder, 3 link, 4 not saved). For a file or folder: POSIX mode,
//     owner, group. For a file: size and 32 bytes of SHA-256. For a link: target.
//   - Change, in one block: id, time, tool, the id that it undoes, the checkpoint that it restores, outcome
//     (0 made, 1 interrupted, 2 quarantined), a list of entries. Then come the old bytes of each saved
//     entry, whole and in order. A move stores no content.
//   - Entry: path, state before, state after, the path it was moved from, saved (0 or 1). A mode of 0 after
//     means that the umask decided.
//   - Checkpoint, first block: name, number of files, a list of packs. Second block: a list of items,
//     sorted by path. It covers the managed worktrees whose tops are among them.
//   - Item: path and state. For a file: index of its pack, offset, modification time, change time and
//     inode, the last three 0 if they cannot vouch for the content.
//
// # Format 2
//
// An automatic checkpoint of 256 items or more starts with "paddock checkpoint 2", and has only its
// differences from a list. No checkpoint refers to another, so any can be dropped. A new list is written
// once a quarter of the items differ, or 4,096.
//
//   - List: "paddock list 1", then the two blocks of a checkpoint with no name.
//   - Checkpoint, first block: as in format 1, with the packs that its files use and that of its list.
//     Second block: the index of its list among those, then a list of the items that differ, sorted by
//     path. An absent item takes a path out.
//
// A change that updated Git starts with "paddock change 2".
//
//   - Change: as in format 1, and at the end of its block a list of checkouts.
//   - Checkout: its path in the workspace, its own and its common Git folder, 32 bytes of SHA-256 of the
//     index that is replaced (zero if none is), a list of values for Git's files, a list of values for the
//     index.
//   - Value: name, then before and after, each 0 if absent, or 1 and a text. A ref has the text of a loose
//     one. config/branch/NAME has the lines of that section. A path of the index has a line of mode, hash,
//     stage and flags for each entry.
//
// A release that knows only format 1 marks either as newer, and removes no pack while such a checkpoint is
// there.
//
// # Temporary names
//
// The temporary files of entry N, counted from 0, are .paddock-tmp-ID-N-new, -old and -back, in the nearest
// folder above it that the change neither makes nor removes. Recovery goes by their content: once the
// record is pending, a -new or -old that matches neither state of its entry is someone's save.
//
// While a change to Git is under way, each of its lock files holds "paddock ID", and new content waits in
// Git's folder as paddock-ID-N.
package journal
