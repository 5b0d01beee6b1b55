package text

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

// codecNamed finds an encoding by a label of the WHATWG Encoding Standard, or by its Windows code
// page, as in cp932. The codec is nil if there is none.
func codecNamed(name string) (codec encoding.Encoding, canonical string) {
	label := strings.NewReplacer("latin-1", "latin1", "utf8", "utf-8").Replace(strings.ToLower(name))
	for _, prefix := range []string{"cp-", "cp", "windows-", "ms", "ibm"} {
		page, ok := strings.CutPrefix(label, prefix)
		if !ok {
			continue
		}
		if codec := dosPages[page]; codec != nil {
			return codec, "cp" + page
		}
		if known := pageLabels[page]; known != "" {
			label = known
		}
		break
	}
	codec, err := htmlindex.Get(label)
	if err != nil || codec == encoding.Replacement {
		return nil, ""
	}
	canonical, _ = htmlindex.Name(codec)
	return codec, canonical
}

// pageLabels has the code pages that the standard knows by another name. It has cp866 and cp125x itself.
var pageLabels = map[string]string{
	"874": "windows-874", "932": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5",
	"1200": "utf-16le", "1201": "utf-16be", "10000": "macintosh", "20866": "koi8-r", "21866": "koi8-u",
	"28591": "latin1", "28592": "iso-8859-2", "28605": "iso-8859-15",
	"51932": "euc-jp", "54936": "gb18030", "65001": "utf-8",
}

// dosPages are those of Windows' console, in which batch files are saved.
var dosPages = map[string]*charmap.Charmap{
	"437": charmap.CodePage437, "850": charmap.CodePage850, "852": charmap.CodePage852, "855": charmap.CodePage855,
	"858": charmap.CodePage858, "860": charmap.CodePage860, "862": charmap.CodePage862, "863": charmap.CodePage863,
	"865": charmap.CodePage865,
}
