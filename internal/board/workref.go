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
