// Package undo goes back: it reverses one change of the journal, and saves and restores checkpoints
// of the whole tree. It only works out what must change. A transaction makes the change, so going
// back is checked, journalled and undone like any other write.
//
// An undo spares what has happened since without touching its files: a new time, a mode that the change had
// not set, other files in a folder that it made. It makes missing folders again.
//
// A restore spares files that could not be read at the save, a new file that is ignored now or by the
// checkpoint's .gitignore files, and the case of a name where that is ignored. A file that was ignored at
// the save counts as new, and is deleted, if Git has come to track it or its rule has left an exclude file.
//
// # Automatic checkpoints
//
// A named checkpoint and a restore stat every file. So does a process's first automatic checkpoint, and one
// that follows a named one or another process's. Any other looks at what the resident view says has
// changed. inotify misses some writes, so with it these are checked by stat too: 2,048 files in turn, those
// that had several hard links or share an inode with a changed file, and those that one of the user's
// processes has mapped for writing. Before Linux 6.11 maps cannot be asked for, and all files are checked.
//
// In a larger tree, three kinds of write can so wait for their file's turn: one through a new hard link
// that is outside, ignored or gone again; one through a map that was removed while the file stays open; and
// one through a map of another user's process. The list of what a run changed rests on the view and the
// hard links alone.
//
// # Scripts
//
// A script that runs programs commits its writes before each. At its end one record takes the place of
// those changes. It has what differs from the script's checkpoint, and the ignored files that built-in
// commands changed. A path that another call changed meanwhile, and that is as that call left it, is left
// out. If someone else's git moved a ref between two commands, each stays a change of its own. The commits
// stay if the record does not fit, and until it is durable; if a crash leaves both, the record is the one
// to undo.
package undo
