package metro

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mozillazg/go-pinyin"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/unicode/norm"
)

var (
	latinTrades = strings.Fields("Cafe Bar Grill Bakery Pizza Market Pharmacy Dental Clinic Salon Studio Hotel Books Garage Fitness Kitchen Optics Laundry Florist Bank")
	hanTrades   = strings.Fields("医院 诊所 药房 火锅 餐厅 面馆 咖啡 超市 便利店 酒店 银行 书店 理发店 健身房 烧烤 花店 眼镜店 洗衣店 小吃 茶楼")
)

// Vocabulary is things to search for in a city's names, by kind.
type Vocabulary struct{ Common, Rare, CommonHan, RareHan, CommonPinyin, RarePinyin, Initials []string }

// Name names the places. Half get two of 50,000 made-up words, and half two to four of the 3,755 commonest Chinese
// characters, both Zipf-distributed. Each name ends with one of 20 trades.
func (c *City) Name(places []Place) Vocabulary {
	random := c.Random(4)
	words, characters := madeUpWords(random, 50_000), commonCharacters(random)
	word, character := rand.NewZipf(random, 1.1, 20, uint64(len(words)-1)), rand.NewZipf(random, 1.1, 20, uint64(len(characters)-1))
	v := Vocabulary{Common: latinTrades, Rare: words[1000:], CommonHan: hanTrades}
	for _, trade := range hanTrades {
		v.CommonPinyin = append(v.CommonPinyin, spell([]rune(trade), pinyin.Normal))
	}
	for i := range places {
		if i%2 == 0 {
			places[i].Name = words[word.Uint64()] + " " + words[word.Uint64()] + " " + latinTrades[random.IntN(len(latinTrades))]
			continue
		}
		name := make([]rune, 2+random.IntN(3))
		for j := range name {
			name[j] = characters[character.Uint64()]
		}
		name = append(name, []rune(hanTrades[random.IntN(len(hanTrades))])...)
		places[i].Name = string(name)
		if len(v.RareHan) < 10_000 {
			v.RareHan, v.RarePinyin = append(v.RareHan, string(name[:2])), append(v.RarePinyin, spell(name[:2], pinyin.Normal))
			v.Initials = append(v.Initials, spell(name[:4], pinyin.FirstLetter))
		}
	}
	return v
}

func madeUpWords(random *rand.Rand, n int) []string {
	const consonants, vowels = "bcdfghjklmnprstvwz", "aeiou"
	words := make([]string, n)
	for i := range words {
		var letters []byte
		for j := range 4 + random.IntN(6) {
			from := []string{consonants, vowels}[j%2]
			letters = append(letters, from[random.IntN(len(from))])
		}
		words[i] = strings.ToUpper(string(letters[:1])) + string(letters[1:])
	}
	return words
}

// commonCharacters returns the first level of GB 2312, shuffled.
func commonCharacters(random *rand.Rand) []rune {
	var codes []byte
	for i := range 3755 {
		codes = append(codes, byte(0xb0+i/94), byte(0xa1+i%94))
	}
	text, _ := simplifiedchinese.GBK.NewDecoder().Bytes(codes) // They are all in GBK.
	characters := []rune(string(text))
	random.Shuffle(len(characters), func(i, j int) { characters[i], characters[j] = characters[j], characters[i] })
	return characters
}

func spell(characters []rune, style int) string {
	return strings.Join(pinyin.LazyPinyin(string(characters), pinyin.Args{Style: style}), "")
}

// has reports whether one word of a query occurs in a name that Name gave, by brute force.
func has(name, word string) bool {
	if name[0] < 0x80 {
		return slices.ContainsFunc(strings.Fields(name), func(own string) bool { return strings.EqualFold(own, word) })
	}
	characters := []rune(name)
	for i := 0; i < len(characters) && word[0] < 0x80; i++ {
		if lower := strings.ToLower(word); spells(lower, characters[i:], false) || spells(lower, characters[i:], true) {
			return true
		}
	}
	return strings.Contains(name, word)
}

// spells reports whether word is the pinyin, or the initials, of the first of some characters.
func spells(word string, characters []rune, initials bool) bool {
	if word == "" || len(characters) == 0 {
		return word == ""
	}
	for listed := range strings.SplitSeq(norm.NFD.String(pinyin.PinyinDict[int(characters[0])]), ",") {
		for _, reading := range []string{listed, strings.Replace(listed, "u\u0308", "v", 1)} {
			reading = string(slices.DeleteFunc([]byte(reading), func(b byte) bool { return b >= 0x80 }))
			if initials {
				reading = reading[:1]
			}
			if rest, ok := strings.CutPrefix(word, reading); ok && spells(rest, characters[1:], initials) {
				return true
			}
		}
	}
	return false
}
