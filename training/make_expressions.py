"""Write made-up referring expressions for the Java tool to label.

Such expressions are a few clipped words, on which its parser guesses in ways that captions never
show. They come from the small grammar below, not from any data set.
"""

import argparse
import random

# A capital word names another rule. Choices listed earlier are drawn more often.
GRAMMAR = {
    "TEXT": "PHRASE,PHRASE,PHRASE,PHRASE TAIL,PHRASE TAIL,PLACE TAIL,PHRASE PLACE,GARMENT TAIL,"
    "PLACE GARMENT,GARMENT PERSON,GARMENT PLACE,the PHRASE,the PHRASE TAIL,PHRASE TAIL TAIL,"
    "GARMENT,PLACE COLOR,COLOR PLACE,COLOR TAIL,PLACE PLACE,GARMENT GARMENT,ACTION TAIL,"
    "PHRASE GARMENT,PART of PHRASE,PLACE ACTION,ORDINAL from SIDE,ORDINAL NOUN from SIDE,"
    "PART TAIL,PHRASE CHAT,CHAT PHRASE,PLACE PART,PHRASE 's PART,GARMENT PERSON TAIL",
    "PHRASE": "NOUN TAIL,PLACE NOUN,NOUN TAIL,NOUN,QUALITY NOUN,PLACE NOUN,NOUN PLACE,COLOR NOUN,"
    "PLACE QUALITY NOUN,ACTION NOUN,ORDINAL NOUN,PLACE COLOR NOUN,QUALITY COLOR NOUN",
    "NOUN": "PERSON,PERSON,THING",
    "TAIL": "WHERE,WHERE,WHERE,in COLOR,in GARMENT,ACTION,with GARMENT,LINK OBJECT,VERB OBJECT,"
    "GARMENT,PLACE,wearing GARMENT,in the GARMENT,REMARK,with OBJECT,in COLOR and COLOR,"
    "ACTION WHERE,w GARMENT,with a GARMENT,w/ GARMENT,that is ACTION,who is ACTION,with no CLOTHES",
    "WHERE": "on SIDE,on SIDE,on SIDE,on the SIDE,in DEPTH,in DEPTH,in the DEPTH,on PLACE,to SIDE,"
    "to the SIDE,at PLACE,on the PLACE,in PLACE,on SIDE side,in PLACE corner,at the PLACE",
    "SIDE": "left,right,left,right",
    "DEPTH": "middle,front,back,center,background,foreground,corner",
    "PLACE": "SIDE,SIDE,SIDE,SIDE,middle,front,far SIDE,top SIDE,bottom SIDE,center,top,bottom,"
    "back,front SIDE,SIDE front,closest,leftmost,rightmost,SIDE most,lower SIDE,upper SIDE,"
    "SIDE side,back SIDE,very SIDE,SIDE bottom,SIDE top,front center,top middle,bottom middle,"
    "background,SIDE corner,bottom SIDE corner,top SIDE corner,foreground,nearest,mid,farthest,"
    "furthest SIDE,front row,back row,SIDE edge,center front",
    "ORDINAL": "second,2nd,first,third,3rd,last,1st,fourth,4th",
    "PERSON": "man,guy,woman,person,girl,lady,boy,kid,player,dude,child,one,batter,catcher,baby,"
    "skier,umpire,women,chick,people,bride,ump,groom,men,rider,surfer,pitcher,chef,female,male,"
    "tennis player,skater,mom,soldier,cop,snowboarder,blonde,dad,grandma,hitter,adult,goalie,"
    "baseball player,gal,toddler,officer,skateboarder,biker,kids,guys,persons",
    "THING": "one,elephant,zebra,giraffe,horse,cow,bear,bus,car,chair,pizza,sheep,dog,cat,bike,"
    "bowl,sandwich,donut,couch,cake,bed,truck,train,laptop,table,umbrella,banana,orange,bird,"
    "plate,glass,cup,bottle,vase,slice,piece,apple,broccoli,suitcase,bag,motorcycle,tv,phone,"
    "monitor,screen,book,boat,plane,bench,toilet,food,hot dog,hotdog,teddy,teddy bear,animal,"
    "thing,plant,carrot,"
    "remote,keyboard,luggage,sofa,van,clock,sink,oven,fridge,doughnut,bananas,flowers,meter,board,"
    "computer,drink,dish,seat,half,lamb,bread,case,area,kite,racket,bat,ball,frisbee,wine,camera",
    "PART": "head,arm,hand,face,leg,legs,back,half,shoulder,body,butt,hair,hands,part,reflection,"
    "elbow,feet,edge,top,arms,side,picture,photo,pic",
    "COLOR": "white,blue,black,red,green,yellow,gray,pink,brown,purple,orange,dark,grey,striped,"
    "plaid,light blue,tan,dark blue,light,beige,checkered,silver,maroon,navy,teal,stripes,camo,"
    "floral,stripe,gold",
    "GARMENT": "COLOR shirt,COLOR shirt,COLOR CLOTHES,COLOR CLOTHES,CLOTHES,COLOR CLOTHES,"
    "COLOR and COLOR CLOTHES,STYLE hair,number NUMBER",
    "CLOTHES": "jacket,hat,glasses,shirt,dress,suit,coat,pants,shorts,tie,top,sweater,jeans,helmet,"
    "hoodie,cap,sunglasses,vest,jersey,tshirt,t-shirt,tank top,backpack,scarf,apron,uniform,skirt,"
    "beard,sleeve,sweatshirt,outfit,shoes,ponytail,sleeves,blouse,purse,boots,shades,gloves",
    "STYLE": "long,blonde,dark,black,blond,short,brown,gray,red,curly,white",
    "NUMBER": "1,2,3,4,5,7,8,10,12,13,21,25,one,two",
    "QUALITY": "little,old,big,young,tall,blurry,small,bald,blond,blonde,older,taller,short,bigger,"
    "smaller,asian,large,dark,empty,full,partial,tallest,biggest,main,shorter,closer,younger,fat,"
    "whole,blurred,shirtless,half,other,darker,larger,lighter,open,smallest,largest,dark haired,"
    "long haired,COLOR shirted,wooden,hidden",
    "ACTION": "standing,sitting,smiling,sitting down,walking,looking at us,facing us,eating,"
    "bending over,standing up,kneeling,cut off,looking down,laying down,seated,jumping,running,"
    "batting,squatting,facing away,looking at camera,facing camera,crouching,leaning,sleeping,"
    "swinging,pointing,playing,talking,reading,bending,laughing,drinking,bent over,facing SIDE,"
    "looking SIDE,waving,throwing,kicking,skating,cutting",
    "LINK": "on,behind,next to,in front of,by,near,under,SIDE of,to the SIDE of,closest to,in,at,"
    "above,to SIDE of,beside,on SIDE of,with,without,between,below,over,nearest",
    "VERB": "holding,holding,riding,sitting on,cutting,looking at,eating,touching,playing,facing,"
    "carrying,standing by,standing behind,using,hitting,sitting at,feeding,catching,throwing",
    "OBJECT": "THING,THING,the THING,PERSON,a THING,COLOR THING,the PERSON,PLACE NOUN,GARMENT",
    "REMARK": "closest to us,with back to us,back to us,closest to camera,in front of us,"
    "all the way SIDE,with PART up,with PART out,with CLOTHES on,not NOUN,we can see,half cut off,"
    "barely visible,out of frame,nearest us,up front,with back to camera,with arms crossed,"
    "only PART showing,at NUMBER o'clock,not ACTION,in air,on ground,at bat,SIDE of pic",
    "CHAT": "lol,sorry,ok,yes,click,please,just,now,the one,only",
}
_CHOICES = {name: choices.split(",") for name, choices in GRAMMAR.items()}
_WEIGHTS = {name: [1 / (4 + n) for n in range(len(found))] for name, found in _CHOICES.items()}


def expand(name: str, rng: random.Random) -> list[str]:
    if name not in _CHOICES:
        return [name]
    (choice,) = rng.choices(_CHOICES[name], _WEIGHTS[name])
    return [word for part in choice.split() for word in expand(part, rng)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    count, rng = parser.parse_args().count, random.Random(0)
    seen: set[str] = set()
    while len(seen) < count:
        words = expand("TEXT", rng)
        # Long ones are dear to label, and more like captions.
        if rng.random() < 0.45 ** (len(words) - 4) and (text := " ".join(words)) not in seen:
            seen.add(text)
            print("expression", text, sep="\t")


if __name__ == "__main__":
    main()
