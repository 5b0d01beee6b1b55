// Package txn makes every change to the workspace's files, whole or not at all.
//
// A Tx checks policy and versions, and stages in memory. Commit takes the checkout's lock, checks
// the disk again, writes the change ahead to the journal, syncs new content under temporary names
// and exchanges it into place, checking what comes out. A failed step and a crash are rolled back by the same code, which
// reads its progress from the disk.
//
// # Crashes
//
// A commit has four steps. First the record and the new files are written and synced, with Git's locks,
// refs and index. Second the record is marked as pending. Third the files are put in place and what they
// displace is checked, and then refs and index follow. Last, what was displaced is removed and the record
// is filed. After a crash, a change whose renames were all made and displaced no save stays, and its update
// of Git is finished. Any other is rolled back.
//
// # Beside an editor
//
// An editor takes no lock, so no step overwrites a name. A file is exchanged for its new version, or moved
// aside, and checked once nobody else can open it. A new name is taken only if it is free. Linux has
// RENAME_EXCHANGE and RENAME_NOREPLACE for these, macOS RENAME_SWAP and RENAME_EXCL, and Windows
// ReplaceFile with a backup and MoveFileEx. A file system without them, such as NFS, gets two renames,
// between which the name is missing, and link(2).
//
// A displaced save gets its name back, or paddock-rescued-ID-N-NAME if a newer file has that. On Linux, a
// program that has the file open for writing gets half a second to close it. After that an edit is stale,
// and a move or delete goes ahead.
package txn
