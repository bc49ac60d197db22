package board

// Published work lives below one of these, under the [FileName] of its item.
const (
	WorkRefPrefix    = "refs/acop/work/"
	WorkBranchPrefix = "refs/heads/work/"
)

// IsWorkRef reports whether a ref is one in which an item's work may be published.
func IsWorkRef(ref, id string) bool {
	return ref == WorkRefPrefix+FileName(id) || ref == WorkBranchPrefix+FileName(id)
}

// MirrorMark is a ref of a guarded clone that only a mirror pushes. git tells a hook neither that it mirrors, nor what
// that deletes.
const MirrorMark = "refs/acop-guard/mirror"
